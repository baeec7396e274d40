import { LIMITS } from "../base/limits.ts";
import { roundCost } from "../base/money.ts";
import type { ModelFacts, Tokens } from "./model.ts";
import type { Provider } from "./provider.ts";
import type { ModelOverrides } from "./settings.ts";

const MILLION = 1_000_000;
/** Few enough that no higher price for a long prompt applies. */
const SAMPLE_TOKENS = 1000;

/** A model's context window and prices: the user's own figures, else the bundled price list's. */
export async function lookUpFacts(
  provider: Provider,
  modelId: string,
  own: ModelOverrides,
): Promise<ModelFacts> {
  const hasOwnPrice = own.input_usd_per_mtok !== undefined && own.output_usd_per_mtok !== undefined;
  const listed = hasOwnPrice && own.context_tokens ? undefined : await listedModel(provider, modelId);
  return {
    contextTokens: own.context_tokens ?? listed?.contextTokens ?? LIMITS.defaultContextTokens,
    isContextGuessed: (own.context_tokens ?? listed?.contextTokens) === undefined,
    costUsd(tokens, at) {
      const fromList = hasOwnPrice ? undefined : listed?.price(tokens, at);
      const input = ownInputCost(tokens, own) ?? fromList?.input;
      const rate = own.output_usd_per_mtok;
      const output = rate === undefined ? fromList?.output : (tokens.output_tokens * rate) / MILLION;
      return input === undefined || output === undefined ? null : roundCost(input + output);
    },
  };
}

/** What a million tokens of each kind cost in a short prompt, if that is known. */
export function ratesOf(facts: ModelFacts) {
  const none = { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };
  if (facts.costUsd(none) === null) return undefined;
  const rate = (tokens: Partial<Tokens>) =>
    roundCost(((facts.costUsd({ ...none, ...tokens }) ?? 0) * MILLION) / SAMPLE_TOKENS);
  return {
    input_usd_per_mtok: rate({ input_tokens: SAMPLE_TOKENS }),
    output_usd_per_mtok: rate({ output_tokens: SAMPLE_TOKENS }),
    cache_read_usd_per_mtok: rate({ input_tokens: SAMPLE_TOKENS, cache_read_tokens: SAMPLE_TOKENS }),
    cache_write_usd_per_mtok: rate({ input_tokens: SAMPLE_TOKENS, cache_write_tokens: SAMPLE_TOKENS }),
  };
}

/** Cached tokens are part of the input, and are priced once, at their own rate. */
function ownInputCost(tokens: Tokens, own: ModelOverrides): number | undefined {
  const rate = own.input_usd_per_mtok;
  if (rate === undefined) return undefined;
  const uncached = tokens.input_tokens - tokens.cache_read_tokens - tokens.cache_write_tokens;
  const read = tokens.cache_read_tokens * (own.cache_read_usd_per_mtok ?? rate);
  const writeRate = own.cache_write_usd_per_mtok ?? rate;
  // A provider that charges more for writing charges twice the input's price for keeping it an hour.
  const surcharge = writeRate > rate ? Math.max(0, 2 * rate - writeRate) : 0;
  const written = tokens.cache_write_tokens * writeRate + (tokens.cache_write_1h_tokens ?? 0) * surcharge;
  return (uncached * rate + read + written) / MILLION;
}

async function listedModel(provider: Provider, modelId: string) {
  // A local server may run a model that someone sells; their price is not its price.
  if (!provider.vendor && !provider.baseUrl?.startsWith("https:")) return undefined;
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const providerId = provider.vendor ?? findProvider({ providerApiUrl: provider.baseUrl })?.id;
  if (providerId === undefined) return undefined;
  const found = calcPrice({ input_tokens: 0 }, modelId, { providerId });
  if (!found) return undefined;
  return {
    contextTokens: found.model.context_window,
    price(tokens: Tokens, timestamp: Date | undefined) {
      const { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens } = tokens;
      const counts = { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens };
      const { cache_write_1h_tokens, web_searches } = tokens;
      const usage = {
        ...counts,
        output_reasoning_tokens: reasoning_tokens ?? 0,
        ...(cache_write_1h_tokens ? { cache_write_1h_tokens } : {}),
        ...(web_searches ? { web_searches } : {}),
      };
      const price = calcPrice(usage, modelId, { providerId, timestamp });
      // The total may also hold a fee for each request.
      return price && { input: price.total_price - price.output_price, output: price.output_price };
    },
  };
}
