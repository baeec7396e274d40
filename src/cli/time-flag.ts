import { InvalidArgumentError } from "commander";

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const AGO = /^(\d{1,4})([smhdw])$/;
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

/** Local time, as tables show it, unless a zone is given. */
function parseTime(text: string): Date {
  const [, amount, unit = ""] = AGO.exec(text) ?? [];
  if (amount) return new Date(Date.now() - Number(amount) * (UNIT_SECONDS[unit] ?? 0) * 1000);
  const [, day, clock = "00:00", zone = ""] = DATE.exec(text) ?? [];
  const time = new Date(`${day}T${clock}${zone}`);
  // JavaScript would read 30 February as a day in March.
  if (day && !Number.isNaN(time.getTime()) && new Date(day).toISOString().startsWith(day)) return time;
  throw new InvalidArgumentError(
    "Give a time such as 2026-03-01, 2026-03-01T14:30, or 2h or 7d for so long ago.",
  );
}
