export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Days are UTC's, so that everyone who shares a cap agrees on when it starts afresh. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

const DEFAULT_REPORT_DAYS = 30;

/** Where a report starts if only its last day is given, or not even that. */
export function defaultFirstDay(lastDay: string | undefined): string {
  return dayOf((lastDay ? Date.parse(lastDay) : Date.now()) - (DEFAULT_REPORT_DAYS - 1) * DAY_MS);
}
