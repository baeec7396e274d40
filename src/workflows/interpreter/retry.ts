import { durationMs, pauseMs } from "../definition/duration.ts";
import type { Body } from "../definition/types.ts";
import { isFailure, type Outcome } from "./outcome.ts";

const DEFAULTS = { delayMs: 1000, backoff: 2, maxDelayMs: 300_000 };

/** How long to wait before another attempt, if there is to be one. A refusal or a limit would only recur. */
export function retryDelayMs({ retry }: Body, tries: number, outcome: Outcome): number | undefined {
  if (!retry || !isFailure(outcome) || outcome.status !== "failed" || outcome.final) return undefined;
  const { attempts, delay, backoff, max_delay } = typeof retry === "number" ? { attempts: retry } : retry;
  if (tries >= attempts) return undefined;
  const firstMs = pauseMs(delay) ?? DEFAULTS.delayMs;
  if (firstMs === 0) return 0;
  const longestMs = durationMs(max_delay) ?? Math.max(firstMs, DEFAULTS.maxDelayMs);
  return Math.min(Math.ceil(firstMs * (backoff ?? DEFAULTS.backoff) ** (tries - 1)), longestMs);
}
