import type { Connection } from "./api.ts";

/** For Claude through the Messages API, wherever it is hosted. The SDK lowers the cap to a known model's own. */
export const MESSAGES_OPTIONS = {
  cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
  outputTokensDefault: 32_000,
} satisfies Partial<Connection>;

/** For the Responses API. Nothing is stored at the provider, so reasoning travels with each request, encrypted. */
export const RESPONSES_OPTIONS = {
  callOptions: (cacheKey) => ({ openai: { store: false, promptCacheKey: cacheKey } }),
  // Left unsaid, this API is strict, which makes the model fill in every optional argument.
  toolOptions: { strict: false },
} satisfies Partial<Connection>;
