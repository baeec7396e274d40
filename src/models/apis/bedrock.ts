import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import type { Host } from "../../base/host.ts";
import { httpFetch } from "../http-fetch.ts";
import type { Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { ACCESS_KEYS, credentialsOf, regionOf } from "./bedrock-access.ts";
import { MESSAGES_OPTIONS } from "./shared-options.ts";

export function connect(provider: Provider, modelId: string, host: Host): Connection {
  const region = regionOf(provider, host);
  const credentials = credentialsOf(provider, host);
  const client = createAmazonBedrock({
    baseURL: provider.baseUrl,
    region,
    fetch: httpFetch,
    ...credentials,
  });
  const isClaude = modelId.includes("claude");
  const isClaude3 = modelId.includes("claude-3");
  return {
    model: client.languageModel(modelId),
    credentials: "accessKeyId" in credentials ? ACCESS_KEYS : undefined,
    errorIn: exceptionIn,
    // Most other models refuse any cache point, and Nova refuses one after a tool's result.
    cacheMark: isClaude ? { bedrock: { cachePoint: { type: "default" } } } : undefined,
    outputTokensDefault: isClaude && !isClaude3 ? MESSAGES_OPTIONS.outputTokensDefault : undefined,
  };
}

function exceptionIn(chunk: object): unknown {
  const [type, fields] = Object.entries(chunk)[0] ?? [];
  return type?.endsWith("Exception") ? { ...fields, type } : undefined;
}
