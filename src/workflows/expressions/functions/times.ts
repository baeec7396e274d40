// Timestamps and durations, to the millisecond. Nothing here reads the host's clock or time zone.

import { isRealDay, UNIT_MS } from "../../time.ts";
import { Failure } from "../failure.ts";
import { COST, type Meter } from "../meter.ts";
import { Time } from "../values.ts";
import { preview } from "../wording.ts";
import { overload } from "./overload.ts";

const UNITS = { ns: 1e-6, us: 1e-3, ...UNIT_MS };
const TERM = /(\d{1,20}(?:\.\d{1,9})?)(ns|us|ms|s|m|h|d)/g;
const DURATION = new RegExp(`^[+-]?(?:0|(?:${TERM.source}){1,7})$`);
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)(?:T\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d))?$/;
const OFFSET = /^(?:GMT)?([+-]?)(\d\d):(\d\d)(?::(\d\d))?$/;
const FIRST = Date.parse("0001-01-01");
const END = Date.UTC(10_000, 0);

function timestamp(milliseconds: number): Time {
  if (milliseconds >= FIRST && milliseconds < END) return new Time("timestamp", milliseconds);
  throw new Failure(() => "A timestamp must lie in the years 1 to 9999.");
}

function duration(milliseconds: number): Time {
  if (Math.abs(milliseconds) < END - FIRST) return new Time("duration", Math.round(milliseconds));
  throw new Failure(() => "A duration must be under 9999 years.");
}

function parseTimestamp(text: string, meter: Meter): Time {
  meter.spend(COST.parse);
  const day = TIMESTAMP.exec(text)?.[1];
  if (day && !Number.isNaN(Date.parse(text)) && isRealDay(day)) return timestamp(Date.parse(text));
  throw new Failure(() => `${preview(text)} is not a timestamp such as "2030-01-31T09:00:00Z".`);
}

function parseDuration(text: string, meter: Meter): Time {
  meter.spend(COST.parse);
  if (!DURATION.test(text)) throw new Failure(() => `${preview(text)} is not a duration such as "1h30m".`);
  let total = 0;
  for (const [, amount, unit] of text.matchAll(TERM))
    total += Number(amount) * UNITS[unit as keyof typeof UNITS];
  return duration(text.startsWith("-") ? -total : total);
}

/** How far a zone, named or given as an offset, is ahead of UTC at that time. */
function offsetOf(zone: string, time: Time, meter: Meter): number {
  meter.spend(COST.timeZone + zone.length);
  const offset = OFFSET.exec(zone) ?? OFFSET.exec(namedOffset(zone, time));
  const [, sign, hours = 0, minutes = 0, seconds = 0] = offset ?? [];
  const ahead = Number(hours) * UNITS.h + Number(minutes) * UNITS.m + Number(seconds) * UNITS.s;
  return sign === "-" ? -ahead : ahead;
}

function namedOffset(timeZone: string, time: Time): string {
  try {
    const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
    return format.formatToParts(time.milliseconds).find(({ type }) => type === "timeZoneName")?.value ?? "";
  } catch {
    throw new Failure(() => `${preview(timeZone)} is not a time zone such as "Europe/Paris" or "+01:00".`);
  }
}

function field(name: string, read: (date: Date) => number) {
  const at = (milliseconds: number) => BigInt(read(new Date(milliseconds)));
  return [
    overload(name, ["timestamp"], "int", ([time]) => at(time.milliseconds)),
    overload(name, ["timestamp", "string"], "int", ([time, zone], meter) =>
      at(time.milliseconds + offsetOf(zone, time, meter)),
    ),
  ];
}

function dayOfYear(date: Date): number {
  return Math.floor((date.getTime() - new Date(date).setUTCMonth(0, 1)) / UNITS.d);
}

function wholeUnits(name: string, unit: number) {
  return overload(name, ["duration"], "int", ([time]) => BigInt(Math.trunc(time.milliseconds / unit)));
}

const plus = ([left, right]: readonly [Time, Time]) => left.milliseconds + right.milliseconds;
const minus = ([left, right]: readonly [Time, Time]) => left.milliseconds - right.milliseconds;

export const TIMES = [
  overload("timestamp", ["string"], "timestamp", ([text], meter) => parseTimestamp(text, meter)),
  overload("timestamp", ["int"], "timestamp", ([seconds]) => timestamp(Number(seconds) * UNITS.s)),
  overload("timestamp", ["timestamp"], "timestamp", ([time]) => time),
  overload("duration", ["string"], "duration", ([text], meter) => parseDuration(text, meter)),
  overload("duration", ["duration"], "duration", ([time]) => time),
  overload("int", ["timestamp"], "int", ([time]) => BigInt(Math.floor(time.milliseconds / UNITS.s))),

  overload("+", ["timestamp", "duration"], "timestamp", (args) => timestamp(plus(args))),
  overload("+", ["duration", "timestamp"], "timestamp", (args) => timestamp(plus(args))),
  overload("+", ["duration", "duration"], "duration", (args) => duration(plus(args))),
  overload("-", ["timestamp", "duration"], "timestamp", (args) => timestamp(minus(args))),
  overload("-", ["timestamp", "timestamp"], "duration", (args) => duration(minus(args))),
  overload("-", ["duration", "duration"], "duration", (args) => duration(minus(args))),

  ...field("getFullYear", (date) => date.getUTCFullYear()),
  ...field("getMonth", (date) => date.getUTCMonth()),
  ...field("getDate", (date) => date.getUTCDate()),
  ...field("getDayOfMonth", (date) => date.getUTCDate() - 1),
  ...field("getDayOfWeek", (date) => date.getUTCDay()),
  ...field("getDayOfYear", dayOfYear),
  ...field("getHours", (date) => date.getUTCHours()),
  ...field("getMinutes", (date) => date.getUTCMinutes()),
  ...field("getSeconds", (date) => date.getUTCSeconds()),
  ...field("getMilliseconds", (date) => date.getUTCMilliseconds()),
  wholeUnits("getHours", UNITS.h),
  wholeUnits("getMinutes", UNITS.m),
  wholeUnits("getSeconds", UNITS.s),
  wholeUnits("getMilliseconds", UNITS.ms),
];
