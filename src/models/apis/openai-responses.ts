import { createOpenAI } from "@ai-sdk/openai";
import { httpFetch } from "../http-fetch.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { RESPONSES_OPTIONS } from "./shared-options.ts";

export function connect(provider: Provider, modelId: string): Connection {
  const client = createOpenAI({
    baseURL: provider.baseUrl,
    apiKey: keyOrPlaceholder(provider),
    fetch: httpFetch,
  });
  return { model: client.responses(modelId), ...RESPONSES_OPTIONS };
}
