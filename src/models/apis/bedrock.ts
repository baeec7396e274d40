import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { httpFetch } from "../http-fetch.ts";
import { missingKey, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { MESSAGES_OPTIONS } from "./shared-options.ts";

export function connect(provider: Provider, modelId: string, host: Host): Connection {
  const region = provider.settings.region || host.env.AWS_REGION || host.env.AWS_DEFAULT_REGION;
  if (!region && !provider.baseUrl) {
    const remedy = `Set AWS_REGION, or providers.${provider.name}.region in config.yaml.`;
    throw new PaddockError("usage", `The provider "${provider.name}" has no AWS region.`, remedy);
  }
  const client = createAmazonBedrock({
    baseURL: provider.baseUrl,
    region: region || "us-east-1",
    fetch: httpFetch,
    ...credentialsOf(provider, host),
  });
  const isClaude = modelId.includes("claude");
  return {
    model: client.languageModel(modelId),
    // Other models refuse a request that has a cache point.
    cacheMark:
      isClaude || modelId.includes("nova") ? { bedrock: { cachePoint: { type: "default" } } } : undefined,
    outputTokensDefault:
      isClaude && !modelId.includes("claude-3") ? MESSAGES_OPTIONS.outputTokensDefault : undefined,
  };
}

/** An API key, or else access keys to sign with. The instance metadata service is never asked. */
function credentialsOf(provider: Provider, { env }: Host) {
  if (provider.key) return { apiKey: provider.key.reveal() };
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey) {
    // The empty key stops the SDK from looking for one in the environment.
    return { apiKey: "", accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN };
  }
  if (provider.isOwnServer) return { apiKey: "none" };
  throw missingKey(provider, ", or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}
