import { loopbackServer } from "./loopback.ts";
import { anthropic } from "./wire/anthropic.ts";
import { CALL_ID, refusal, USED } from "./wire/common.ts";
import { openaiChat } from "./wire/openai-chat.ts";
import { openaiResponses } from "./wire/openai-responses.ts";

export const WIRES = { anthropic, "openai-chat": openaiChat, "openai-responses": openaiResponses };
const NO_MORE_STEPS = refusal(400, { error: { message: "The script has no more steps." } });
const FIXED_IDS = new RegExp(`"(${CALL_ID}|msg_1|resp_1|fc_1|chatcmpl-1)"`, "g");

/** What one streamed reply is billed. Only Anthropic reports writes to its cache. */
export function billed(api, replies = 1) {
  const written = api === "anthropic" ? USED.cacheWrite : 0;
  return {
    input_tokens: replies * (USED.uncached + USED.cacheRead + written),
    output_tokens: replies * (USED.answer + USED.reasoning),
    cache_read_tokens: replies * USED.cacheRead,
    cache_write_tokens: replies * written,
  };
}

/**
 * Makes a provider that speaks `api` the world's default. It gives one step of `script`, which may grow, to each
 * request: a reply as `wire/common.ts` describes it, or a function of the response and the request, which may
 * return one.
 */
export async function useProvider(world, { api, model }, script, facts = {}) {
  const server = await loopbackServer(async (request, response, index) => {
    // Agents keep their history by these ids, so no two replies may share one.
    const write = response.write.bind(response);
    response.write = (text) => write(String(text).replace(FIXED_IDS, `"$1x${index}"`));
    const planned = script[index] ?? NO_MORE_STEPS;
    const step = typeof planned === "function" ? await planned(response, request) : planned;
    if (step && step !== response) WIRES[api].stream(response, step, request);
  });
  const prices = { input_usd_per_mtok: 1, output_usd_per_mtok: 10, context_tokens: 400_000 };
  world.configure({
    model: `fake/${model}`,
    providers: { fake: { api, base_url: `${server.origin}/v1`, api_key_env: "FAKE_KEY" } },
    models: { [`fake/${model}`]: { ...prices, ...facts } },
  });
  return {
    ...server,
    script,
    /** The whole of the latest request, which holds the conversation so far. */
    latest: () => server.requests.at(-1).raw,
    everything: () => server.requests.map(({ raw }) => raw).join("\n"),
  };
}
