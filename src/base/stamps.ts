import type { Stats } from "node:fs";

/** Some disks keep times this coarsely, so a file this new could change again and look the same. */
const SETTLING_MS = 2000;

/** Whether any later write would give the file another change time, which no program can set back. */
export function isSettled(ctimeMs: number, now: number): boolean {
  return now - ctimeMs >= SETTLING_MS;
}

/** `SIZE CHANGE_TIME`, or for a file that has not settled only `SIZE`. */
export function stampOf({ size, ctimeMs }: Pick<Stats, "size" | "ctimeMs">, now: number): string {
  return isSettled(ctimeMs, now) ? `${size} ${ctimeMs}` : `${size}`;
}

/** A stamp with no change time proves nothing. */
export function isUnchanged(before: string | undefined, stamp: string): boolean {
  return before === stamp && stamp.includes(" ");
}

export function sizeIn(stamp: string): number {
  return Number.parseInt(stamp, 10) || 0;
}
