import { InvalidArgumentError } from "commander";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const SPAN = /^(\d{1,4})([smhdw])$/;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

export function startTime(text: string): string {
  return parseTime(text).toISOString();
}

/** A date alone means the end of that day. */
export function endTime(text: string): string {
  const time = parseTime(text);
  if (DATE.exec(text)?.[1] === text) time.setDate(time.getDate() + 1);
  return time.toISOString();
}

/** A time to come. `30d` is so long from now, and a date alone is the end of that day. */
export function laterTime(text: string): string {
  const span = spanOf(text);
  if (span !== undefined) return new Date(Date.now() + span).toISOString();
  if (DATE.test(text)) return endTime(text);
  throw new InvalidArgumentError("Give a time such as 2030-03-01, or 12h or 30d for so long from now.");
}

/** In milliseconds. */
function spanOf(text: string): number | undefined {
  const [, amount, unit = ""] = SPAN.exec(text) ?? [];
  return amount ? Number(amount) * (UNIT_SECONDS[unit] ?? 0) * 1000 : undefined;
}

/** The time that was so long ago. */
export function age(text: string): string {
  if (SPAN.test(text)) return startTime(text);
  throw new InvalidArgumentError("Give an age such as 12h, 30d or 8w.");
}

/** Local time, as tables show it, unless a zone is given. */
function parseTime(text: string): Date {
  const span = spanOf(text);
  if (span !== undefined) return new Date(Date.now() - span);
  const [, day, clock = "00:00", zone = ""] = DATE.exec(text) ?? [];
  const time = new Date(`${day}T${clock}${zone}`);
  // JavaScript would read 30 February as a day in March.
  if (day && !Number.isNaN(time.getTime()) && new Date(day).toISOString().startsWith(day)) return time;
  throw new InvalidArgumentError(
    "Give a time such as 2026-03-01, 2026-03-01T14:30, or 2h or 7d for so long ago.",
  );
}
