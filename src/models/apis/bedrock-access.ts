import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { keyOrPlaceholder, missingKey, type Provider } from "../provider.ts";

export const ACCESS_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

export function regionOf(provider: Provider, { env }: Host): string {
  const region = provider.settings.region || env.AWS_REGION || env.AWS_DEFAULT_REGION;
  if (!region && !provider.baseUrl) {
    const remedy = `Set AWS_REGION, or providers.${provider.name}.region in config.yaml.`;
    throw new PaddockError("usage", `The provider "${provider.name}" has no AWS region.`, remedy);
  }
  return region || "us-east-1";
}

/** An API key, or else access keys to sign with. The instance metadata service is never asked. */
export function credentialsOf(provider: Provider, { env }: Host) {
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
