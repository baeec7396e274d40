export const DAY_MS = 24 * 3600 * 1000;

/** Days are UTC's, so that everyone who shares a cap agrees on when it starts afresh. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}
