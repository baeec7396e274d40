import type { Host } from "../../base/host.ts";
import { Secret } from "../../base/secret.ts";
import { ACCESS_KEYS, credentialsOf, regionOf } from "../apis/bedrock-access.ts";
import type { Provider } from "../provider.ts";
import { cloudBetas } from "./cloud-betas.ts";
import { bodyWith, JSON_HEADERS, type Link } from "./link.ts";

/** Claude on Bedrock. Its own count of tokens does not take inference profiles, so none is asked for. */
export function bedrockLink(provider: Provider, modelId: string, host: Host): Link {
  const region = regionOf(provider, host);
  const { apiKey, accessKeyId, secretAccessKey, sessionToken } = credentialsOf(provider, host);
  const base = provider.baseUrl ?? `https://bedrock-runtime.${region}.amazonaws.com`;
  const load = () => Promise.all([import("./bedrock-events.ts"), import("aws4fetch")]);
  return {
    credentials: accessKeyId && ACCESS_KEYS,
    warmUp: load,
    async address(call) {
      const {
        operation,
        body: { stream },
        headers,
      } = call;
      if (operation === "count") return undefined;
      const [{ bedrockEvents }, { AwsV4Signer }] = await load();
      const betas = cloudBetas(headers["anthropic-beta"]);
      const anthropic_beta = betas.length > 0 ? betas : undefined;
      const unsigned = {
        url: `${base}/model/${encodeURIComponent(modelId)}/${stream ? "invoke-with-response-stream" : "invoke"}`,
        body: bodyWith(call, {
          model: undefined,
          stream: undefined,
          anthropic_version: "bedrock-2023-05-31",
          anthropic_beta,
        }),
        secrets: [apiKey, sessionToken ?? ""].map((value) => new Secret(value)),
        toEvents: stream ? bedrockEvents() : undefined,
      };
      if (!accessKeyId || !secretAccessKey)
        return { ...unsigned, headers: { ...JSON_HEADERS, authorization: `Bearer ${apiKey}` } };
      const keys = { accessKeyId, secretAccessKey, sessionToken, region, service: "bedrock" };
      const signed = await new AwsV4Signer({
        method: "POST",
        url: unsigned.url,
        body: unsigned.body.join(""),
        ...keys,
      }).sign();
      return { ...unsigned, headers: { ...JSON_HEADERS, ...Object.fromEntries(signed.headers) } };
    },
  };
}
