import { LIMITS } from "../../base/limits.ts";
import { isRealDay, UNIT_MS } from "../time.ts";

const UNITS = { ...UNIT_MS, w: 7 * UNIT_MS.d };
const PART = /(\d+(?:\.\d+)?) ?(?:(ms)|((?:second|sec|minute|min|hour|hr|day|week)s?|[smhdw])) ?/gy;

export const LONGEST_WAIT_MS = LIMITS.workflowWaitDays * UNIT_MS.d;

export const PAUSE_RULE = `a number of seconds, or a time such as 30s, 5m or 1h30m, up to ${LIMITS.workflowWaitDays}d`;
export const DURATION_RULE = `${PAUSE_RULE} and above zero`;

/** Nothing, if it breaks `PAUSE_RULE`. */
export function pauseMs(value: unknown): number | undefined {
  if (typeof value !== "number" && typeof value !== "string") return undefined;
  const ms = typeof value === "number" ? value * UNIT_MS.s : speltMs(value);
  return ms !== undefined && ms >= 0 && ms <= LONGEST_WAIT_MS ? Math.ceil(ms) : undefined;
}

/** Nothing, if it breaks `DURATION_RULE`. */
export function durationMs(value: unknown): number | undefined {
  return pauseMs(value) || undefined;
}

function speltMs(text: string): number | undefined {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * UNIT_MS.s;
  let [ms, length] = [0, 0];
  for (const [part, amount, milliseconds, word = ""] of text.matchAll(PART)) {
    ms += Number(amount) * UNITS[(milliseconds ?? word.charAt(0)) as keyof typeof UNITS];
    length += part.length;
  }
  return length > 0 && length === text.length ? ms : undefined;
}

export const INSTANT_RULE = "an ISO time with a zone, such as 2030-01-31T09:00:00Z or 2030-01-31T09:00+01:00";

const INSTANT = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::(\d\d)(\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)$/;

/** Milliseconds since 1970. Nothing, if it breaks `INSTANT_RULE`. */
export function instantMs(text: unknown): number | undefined {
  const match = typeof text === "string" && INSTANT.exec(text.trim().toUpperCase());
  if (!match) return undefined;
  const [, day = "", time, seconds = "00", fraction = "0", zone = ""] = match;
  const offset = zone === "Z" ? zone : `${zone.slice(0, 3)}:${zone.slice(3).replace(":", "") || "00"}`;
  const ms = Date.parse(`${day}T${time}:${seconds}${offset}`);
  if (Number.isNaN(ms) || !isRealDay(day)) return undefined;
  return ms + Math.round(Number(fraction) * UNIT_MS.s);
}
