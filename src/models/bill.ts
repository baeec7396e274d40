import type { Usage } from "../events/schema.ts";
import type { Bounds } from "./demand.ts";
import type { ModelFacts, Tokens } from "./model.ts";

/** A provider's own figures. Each of the input and the output includes its parts. */
export type Report = Partial<
  Record<"input" | "cacheRead" | "cacheWrite" | "output" | "reasoning" | "beyondPrompt", number | undefined>
>;

/** Far above any real count. A larger one would not fit the store's sums. */
const COUNT_MAX = 1e9;

export function wholeCount(amount: number | undefined): number {
  return Number.isFinite(amount) ? Math.min(Math.max(0, Math.round(amount as number)), COUNT_MAX) : 0;
}

/** A report of nothing at all is no report. */
export function reportedTokens(report: Report): Tokens | undefined {
  if (!report.input && !report.output) return undefined;
  const cache_read_tokens = wholeCount(report.cacheRead);
  const cache_write_tokens = wholeCount(report.cacheWrite);
  // Some Chat Completions servers count reasoning in the total only.
  const output_tokens = Math.max(wholeCount(report.output), wholeCount(report.beyondPrompt));
  return {
    input_tokens: Math.max(wholeCount(report.input), cache_read_tokens + cache_write_tokens),
    output_tokens,
    reasoning_tokens: Math.min(wholeCount(report.reasoning), output_tokens),
    cache_read_tokens,
    cache_write_tokens,
  };
}

/** Prices one call, at the prices that it was reserved at. */
export class Bill {
  constructor(
    private readonly facts: ModelFacts,
    private readonly startedAt: Date,
    private readonly bounds: Bounds,
  ) {}

  reported(tokens: Tokens): Usage {
    const { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = tokens;
    const cost_usd = this.facts.costUsd(tokens, this.startedAt);
    return { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, estimated: false };
  }

  /** An estimate errs upwards, but never beyond what the call could have used. `known` was reported before a break. */
  estimated(inputTokens: number, outputTokens: number, known?: Tokens): Usage {
    const input_tokens = Math.min(inputTokens, this.bounds.inputTokens);
    const input = known?.input_tokens ? known : { input_tokens, cache_read_tokens: 0, cache_write_tokens: 0 };
    const written = Math.min(outputTokens, this.bounds.outputTokens ?? outputTokens);
    const output_tokens = Math.max(written, known?.output_tokens ?? 0);
    return { ...this.reported({ ...input, output_tokens }), estimated: true };
  }
}
