// What definitions, expressions and triggers all know of time. It also runs in Temporal's sandbox.
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../base/day.ts";

export const UNIT_MS = { ms: 1, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };

/** For a `YYYY-MM-DD` that `Date.parse` takes, which reads the 30th of February as a day in March. */
export function isRealDay(day: string): boolean {
  return new Date(day).toISOString().startsWith(day);
}
