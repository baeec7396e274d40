// A wall time is what a zone's clocks show, written as the instant at which UTC's show the same.
// No zone is further than a day from UTC, or changes its clocks twice within two days.
import { DAY_MS } from "../../base/day.ts";
import { UNIT_MS } from "../time.ts";

export function isZone(name: string): boolean {
  try {
    new Zone(name);
    // Only some versions of Node take an offset such as +01:00.
    return /^[A-Za-z]/.test(name);
  } catch {
    return false;
  }
}

export class Zone {
  readonly #format: Intl.DateTimeFormat;

  constructor(timeZone: string) {
    this.#format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  }

  wallAt(instant: number): number {
    return instant + this.#offsetAt(instant);
  }

  /** In order: none for a time that the clocks skip, and two for one that they repeat. */
  instantsOf(wall: number): number[] {
    const offsets = new Set([this.#offsetAt(wall - DAY_MS), this.#offsetAt(wall + DAY_MS)]);
    return [...offsets].map((offset) => wall - offset).filter((instant) => this.wallAt(instant) === wall);
  }

  /** The instant at which the clocks jump over a time that they skip. */
  endOfGap(wall: number): number {
    return this.changeBetween(wall - DAY_MS, wall + DAY_MS) as number;
  }

  /** The first second on a new offset, if there is one after `from` and up to `to`. Both are whole seconds. */
  changeBetween(from: number, to: number): number | undefined {
    const offset = this.#offsetAt(from);
    const hasChanged = (instant: number) => this.#offsetAt(instant) !== offset;
    return hasChanged(to) ? firstSecond(from, to, hasChanged) : undefined;
  }

  #offsetAt(instant: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(this.#format.format(instant)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * UNIT_MS.h + Number(minutes) * UNIT_MS.m);
  }
}

/** Bisects for the second at which something becomes true, which it is not at `from` and is at `to`. */
export function firstSecond(from: number, to: number, isTrue: (instant: number) => boolean): number {
  let [before, at] = [from, to];
  while (at - before > UNIT_MS.s) {
    const middle = wholeSecond((before + at) / 2);
    if (isTrue(middle)) at = middle;
    else before = middle;
  }
  return at;
}

export function wholeSecond(instant: number): number {
  return Math.floor(instant / UNIT_MS.s) * UNIT_MS.s;
}
