import { PaddockError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { directLink } from "./links/direct.ts";
import type { Link } from "./links/link.ts";
import { findListing, type Listing } from "./listing.ts";
import { REPLAY_PREFIX } from "./model.ts";
import { modelNames } from "./names.ts";
import type { Protocol } from "./protocols.ts";
import { isOpenAi, type Keyring, type Provider } from "./provider.ts";
import type { ModelSettings } from "./settings.ts";

/** A model as the gateway reaches it: in its provider's own wire format, with no SDK between. */
export interface Endpoint extends Listing {
  readonly link: Link;
  /** What a name in an agent's request stands for: one of the user's aliases, or else a model of this provider. */
  fullName(requested: string): string;
}

/** What the gateway can pass on to a provider's model, the provider's own API first. It may be nothing. */
export function protocolsOf(
  provider: Pick<Provider, "api" | "vendor" | "protocols"> & { baseUrl?: string },
  modelId: string,
): Protocol[] {
  const { api, vendor, baseUrl, protocols } = provider;
  if (protocols) return protocols;
  switch (api) {
    case "anthropic":
      return ["messages"];
    case "azure":
      return ["responses", "chat"];
    case "openai-responses":
      return isOpenAi({ vendor, baseUrl }) ? ["responses", "chat"] : ["responses"];
    case "openai-chat":
      // Whoever gives OpenAI's name this API and another address says that the server there speaks only that.
      return isOpenAi({ vendor: undefined, baseUrl }) ? ["chat", "responses"] : ["chat"];
    case "bedrock":
      // The ARN of an application's own inference profile does not name its model.
      return /claude|:application-inference-profile\//.test(modelId) ? ["messages"] : [];
    case "vertex":
      return modelId.startsWith("claude") ? ["messages"] : [];
    case "google":
      return [];
  }
}

/** Throws if a credential is missing. Only a team's server is asked anything. */
export async function resolveEndpoint(
  requested: string | undefined,
  settings: ModelSettings,
  host: Host,
  keyring: Keyring,
): Promise<Endpoint> {
  const names = modelNames(requested, settings, host);
  if (names.at(-1)?.startsWith(REPLAY_PREFIX)) {
    const message = "A recording can be replayed only by the native runtime.";
    throw new PaddockError("usage", message, "Name a provider's model, or use --runtime native.");
  }
  const listing = await findListing(names, settings, host, keyring);
  const prefix = listing.name.slice(0, -listing.modelId.length);
  return {
    ...listing,
    link: await linkTo(listing, host),
    fullName: (name) => (Object.hasOwn(settings.aliases ?? {}, name) ? name : prefix + name),
  };
}

async function linkTo({ provider, modelId }: Listing, host: Host): Promise<Link> {
  // A missing key would be the wrong complaint about a model that no key would help to reach.
  if (protocolsOf(provider, modelId).length === 0) return { address: async () => undefined };
  if (provider.api === "bedrock")
    return (await import("./links/bedrock.ts")).bedrockLink(provider, modelId, host);
  if (provider.api === "vertex")
    return (await import("./links/vertex.ts")).vertexLink(provider, modelId, host);
  return directLink(provider, modelId);
}
