import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { httpFetch } from "../http-fetch.ts";
import { keyOrPlaceholder, missingKey, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { MESSAGES_OPTIONS } from "./shared-options.ts";

const ACCESS_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

export function connect(provider: Provider, modelId: string, host: Host): Connection {
  const region = provider.settings.region || host.env.AWS_REGION || host.env.AWS_DEFAULT_REGION;
  if (!region && !provider.baseUrl) {
    const remedy = `Set AWS_REGION, or providers.${provider.name}.region in config.yaml.`;
    throw new PaddockError("usage", `The provider "${provider.name}" has no AWS region.`, remedy);
  }
  const credentials = credentialsOf(provider, host);
  const client = createAmazonBedrock({
    baseURL: provider.baseUrl,
    region: region || "us-east-1",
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

/** An API key, or else access keys to sign with. The instance metadata service is never asked. */
function credentialsOf(provider: Provider, { env }: Host) {
  if (provider.key) return { apiKey: provider.key.reveal() };
  if (!provider.vendor) return { apiKey: keyOrPlaceholder(provider) };
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey) {
    // The empty key stops the SDK from looking for one in the environment.
    return { apiKey: "", accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN };
  }
  if (provider.isOwnServer) return { apiKey: keyOrPlaceholder(provider) };
  throw missingKey(provider, `, or ${ACCESS_KEYS}`);
}
