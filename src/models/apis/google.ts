import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { httpFetch } from "../http-fetch.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";

export function connect(provider: Provider, modelId: string): Connection {
  const client = createGoogleGenerativeAI({
    baseURL: provider.baseUrl,
    apiKey: keyOrPlaceholder(provider),
    fetch: httpFetch,
  });
  return { model: client.languageModel(modelId) };
}
