import { DAY_MS } from "../../base/day.ts";
import type { ScheduleTrigger } from "../definition/types.ts";
import { UNIT_MS } from "../time.ts";
import { Pattern } from "./pattern.ts";
import { firstSecond, wholeSecond, Zone } from "./zone.ts";

export const DEFAULT_ZONE = "UTC";
/** The calendar repeats within this many years, so a pattern that meets only gaps for so long always will. */
const GAPS_MAX = 28;

/** When a schedule ticks. Times are milliseconds since 1970, and a tick is a whole second. */
export class Schedule {
  readonly #pattern: Pattern;
  readonly #zone: Zone;

  constructor({ cron, timezone = DEFAULT_ZONE }: ScheduleTrigger) {
    this.#pattern = new Pattern(cron);
    this.#zone = new Zone(timezone);
  }

  /** Infinity if the clocks skip every time that matches. */
  next(after: number): number {
    const from = wholeSecond(after);
    return this.#pattern.isFixed ? this.#nextFixed(from) : this.#nextOfInterval(from);
  }

  /** The last tick after `after` and up to `now`. It bisects, so an outage of years takes some thirty steps. */
  latest(after: number, now: number): number | undefined {
    const first = this.next(after);
    if (first > now) return undefined;
    const isLast = (instant: number) => this.next(instant) > now;
    return isLast(first) ? first : firstSecond(first, wholeSecond(now), isLast);
  }

  /** Each time of day ticks once: when the clocks first show it, or jump over it. */
  #nextFixed(after: number): number {
    const zone = this.#zone;
    let wall = zone.wallAt(after);
    for (;;) {
      wall = this.#pattern.firstAfter(wall);
      const tick = zone.instantsOf(wall)[0] ?? zone.endOfGap(wall);
      if (tick > after) return tick;
    }
  }

  /** It ticks whenever the clocks match, so clocks that are about to go back may bring an earlier tick. */
  #nextOfInterval(after: number): number {
    const zone = this.#zone;
    const tick = this.#firstShown(zone.wallAt(after), after);
    const change = zone.changeBetween(after, Math.min(tick, after + DAY_MS));
    if (change === undefined) return tick;
    return Math.min(tick, this.#firstShown(zone.wallAt(change) - UNIT_MS.s, after));
  }

  /** When the clocks next show a match that is later than `wall`. */
  #firstShown(wall: number, after: number, gaps = 0): number {
    if (gaps > GAPS_MAX) return Number.POSITIVE_INFINITY;
    const zone = this.#zone;
    const match = this.#pattern.firstAfter(wall);
    const tick = zone.instantsOf(match).find((instant) => instant > after);
    return tick ?? this.#firstShown(zone.wallAt(zone.endOfGap(match)) - UNIT_MS.s, after, gaps + 1);
  }
}
