import { LIMITS } from "../../base/limits.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?/gy;

export const LONGEST_WAIT_MS = LIMITS.workflowWaitDays * UNIT_MS.d;

export const DURATION_RULE = `a number of seconds, or a time such as 30s, 5m or 1h30m, above zero and up to ${LIMITS.workflowWaitDays}d`;

/** Nothing, if it breaks `DURATION_RULE`. */
export function durationMs(value: unknown): number | undefined {
  const ms = typeof value === "number" ? value * UNIT_MS.s : typeof value === "string" ? spelt(value) : 0;
  return ms > 0 && ms <= LONGEST_WAIT_MS ? Math.ceil(ms) : undefined;
}

function spelt(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text) * UNIT_MS.s;
  let [ms, length] = [0, 0];
  for (const [part, amount, unit] of text.matchAll(PART)) {
    ms += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
    length += part.length;
  }
  return length === text.length ? ms : 0;
}
