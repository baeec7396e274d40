import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { httpFetch } from "../http-fetch.ts";
import { missingKey, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";

export function connect(provider: Provider, modelId: string): Connection {
  if (!provider.key && !provider.isOwnServer) throw missingKey(provider);
  const baseURL = provider.baseUrl as string;
  const isOpenAi = provider.vendor === "openai" || new URL(baseURL).hostname === "api.openai.com";
  const client = createOpenAICompatible({
    // The SDK files a tool call's thought signature under this name, and sends back only one filed under "google".
    name: "google",
    baseURL,
    apiKey: provider.key?.reveal(),
    includeUsage: true,
    fetch: httpFetch,
    // OpenAI's reasoning models refuse the older name, which is the only one that many other servers know.
    transformRequestBody: isOpenAi
      ? ({ max_tokens, ...body }) => ({ ...body, max_completion_tokens: max_tokens })
      : undefined,
  });
  return { model: client.chatModel(modelId) };
}
