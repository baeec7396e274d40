import { Secret } from "../../base/secret.ts";
import { PATHS } from "../protocols.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import { bodyWith, JSON_HEADERS, type Link } from "./link.ts";

/** For a provider that takes a request as the agent wrote it, with a key in a header. */
export function directLink(provider: Provider, modelId: string): Link {
  const key = new Secret(keyOrPlaceholder(provider));
  const version = provider.api === "anthropic" && { "anthropic-version": "2023-06-01" };
  return {
    async address(call) {
      const { protocol, operation, headers, isBeta } = call;
      const path = PATHS[protocol][operation];
      if (!path) return undefined;
      return {
        url: `${provider.baseUrl}${path}${isBeta && version ? "?beta=true" : ""}`,
        headers: { ...version, ...headers, ...JSON_HEADERS, ...keyHeader(provider, key.reveal()) },
        body: bodyWith(call, { model: modelId }),
        secrets: [key],
      };
    },
  };
}

function keyHeader(provider: Provider, key: string): Record<string, string> {
  if (provider.api === "anthropic") return { "x-api-key": key };
  if (provider.api === "azure") return { "api-key": key };
  return provider.api === "openai-chat" && !provider.key ? {} : { authorization: `Bearer ${key}` };
}
