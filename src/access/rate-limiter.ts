import { MINUTE_MS } from "../base/day.ts";
import { Problem } from "../base/problem.ts";
import { count } from "../base/wording.ts";

interface Bucket {
  perMinute: number;
  tokens: number;
  at: number;
}

/** A token bucket for each project, which holds a minute's requests and fills evenly. */
export class RateLimiter {
  readonly #buckets = new Map<string, Bucket>();

  /** A request that is refused takes nothing. A new limit starts with a full bucket. */
  take(tenant: string, perMinute: number, now = performance.now()): void {
    const last = this.#buckets.get(tenant);
    const refilled =
      last?.perMinute === perMinute ? last.tokens + ((now - last.at) * perMinute) / MINUTE_MS : perMinute;
    const tokens = Math.min(perMinute, refilled);
    if (tokens < 1) {
      throw new Problem(
        "rate_limited",
        `This project may make ${count(perMinute, "request")} a minute.`,
        "Wait as long as Retry-After says. The operator can raise the project's allowance.",
        { retryAfterSeconds: ((1 - tokens) * 60) / perMinute },
      );
    }
    this.#buckets.set(tenant, { perMinute, tokens: tokens - 1, at: now });
  }
}
