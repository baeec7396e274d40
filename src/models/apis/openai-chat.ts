import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { httpFetch } from "../http-fetch.ts";
import { missingKey, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";

type Body = Record<string, unknown>;

export function connect(provider: Provider, modelId: string): Connection {
  if (!provider.key && !provider.isOwnServer) throw missingKey(provider);
  const client = createOpenAICompatible({
    // The SDK files a tool call's thought signature under this name, and sends back only one filed under "google".
    name: "google",
    baseURL: provider.baseUrl as string,
    apiKey: provider.key?.reveal(),
    includeUsage: true,
    fetch: httpFetch,
    transformRequestBody: dialectOf(provider),
  });
  return { model: client.chatModel(modelId) };
}

function dialectOf({ vendor, baseUrl }: Provider): ((body: Body) => Body) | undefined {
  const { hostname } = new URL(baseUrl as string);
  if (vendor === "openai" || hostname === "api.openai.com") return withNewerOutputCap;
  if (vendor === "groq" || ["api.groq.com", "api.cerebras.ai"].includes(hostname)) return withoutReasoning;
  return undefined;
}

/** OpenAI's reasoning models refuse the older name, which is the only one that many other servers know. */
function withNewerOutputCap({ max_tokens, ...body }: Body): Body {
  return { ...body, max_completion_tokens: max_tokens };
}

/** For servers that refuse a message with the field that DeepSeek and others require. */
function withoutReasoning(body: Body): Body {
  const messages = (body.messages as Body[]).map(({ reasoning_content: _, ...message }) => message);
  return { ...body, messages };
}
