import { createAnthropic } from "@ai-sdk/anthropic";
import { httpFetch } from "../http-fetch.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { MESSAGES_OPTIONS } from "./shared-options.ts";

export function connect(provider: Provider, modelId: string): Connection {
  const client = createAnthropic({
    baseURL: provider.baseUrl,
    apiKey: keyOrPlaceholder(provider),
    fetch: httpFetch,
  });
  return { model: client.messages(modelId), ...MESSAGES_OPTIONS };
}
