import { reportedTokens, wholeCount } from "../../models/bill.ts";
import { type Fields, fieldsOf } from "../../models/fields.ts";
import type { Tokens } from "../../models/model.ts";

const count = (value: unknown) => (typeof value === "object" ? 0 : wholeCount(Number(value)));

/** Here the input leaves out what was read from the cache or written to it. */
export function anthropicTokens(usage: Fields): Tokens | undefined {
  const cacheRead = count(usage.cache_read_input_tokens);
  const cacheWrite = count(usage.cache_creation_input_tokens);
  const input = count(usage.input_tokens) + cacheRead + cacheWrite;
  const tokens = reportedTokens({ input, cacheRead, cacheWrite, output: count(usage.output_tokens) });
  return (
    tokens && {
      ...tokens,
      cache_write_1h_tokens: Math.min(
        cacheWrite,
        count(fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens),
      ),
      web_searches: count(fieldsOf(usage.server_tool_use).web_search_requests),
    }
  );
}

/** Responses and Chat Completions differ only in their names. */
export function openAiTokens(usage: Fields, web_searches: number): Tokens | undefined {
  const input = count(usage.prompt_tokens ?? usage.input_tokens);
  const cache = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const tokens = reportedTokens({
    input,
    cacheRead: count(cache.cached_tokens ?? usage.prompt_cache_hit_tokens),
    cacheWrite: count(cache.cache_write_tokens),
    output: count(usage.completion_tokens ?? usage.output_tokens),
    reasoning: count(
      fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details).reasoning_tokens,
    ),
    beyondPrompt: count(usage.total_tokens) - input,
  });
  return tokens && { ...tokens, web_searches };
}
