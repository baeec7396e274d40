import type { Host } from "../../base/host.ts";
import type { ApiName } from "../apis/api.ts";
import { lookUpFacts, ratesOf } from "../facts.ts";
import type { Listing } from "../listing.ts";
import type { ModelFacts } from "../model.ts";
import { TEAM_DEFAULT } from "../names.ts";
import type { Protocol } from "../protocols.ts";
import { keyOrPlaceholder, type Provider } from "../provider.ts";
import type { ModelOverrides, ModelSettings } from "../settings.ts";
import { askServer } from "./ask.ts";
import { ModelCache } from "./cache.ts";
import { type TeamModel, teamModel } from "./wire.ts";

const API_OF: Record<Protocol, ApiName> = {
  messages: "anthropic",
  responses: "openai-responses",
  chat: "openai-chat",
};

/** Fills in a model of a team's server. From here on it is called as its provider's would be, at another address. */
export async function teamListing(written: Listing, settings: ModelSettings, host: Host): Promise<Listing> {
  const server = written.provider;
  const served = await lookUp(server, written.modelId, host);
  const nameThere = `${served.provider}/${served.model}`;
  const name = `${server.name}/${nameThere}`;
  const provider: Provider = {
    ...server,
    api: API_OF[served.protocols[0] as Protocol],
    protocols: served.protocols,
    baseUrl: `${server.baseUrl}/gateway/${served.provider}/v1`,
    vendor: served.vendor ?? undefined,
  };
  // A rule that denies a model by any of its names holds, so a server is no way round one.
  const aliasesThere = served.aliases.map((alias) => `${server.name}/${alias}`);
  const aliases = new Set([...written.aliases, written.name, ...aliasesThere, nameThere]);
  aliases.delete(name);
  const own = { ...settings.models?.[written.name], ...settings.models?.[name] };
  const contextTokens = own.context_tokens ?? served.context_tokens ?? undefined;
  let facts: Promise<ModelFacts> | undefined;
  return {
    name,
    aliases: [...aliases],
    modelId: served.model,
    provider,
    statedContextTokens: served.has_list_prices ? own.context_tokens : contextTokens,
    outputTokensMax: own.max_output_tokens ?? served.max_output_tokens ?? undefined,
    takesImages: own.images ?? served.images,
    facts() {
      facts ??= factsOf(provider, served, { ...own, context_tokens: contextTokens });
      return facts;
    },
  };
}

async function lookUp(server: Provider, name: string, host: Host): Promise<TeamModel> {
  // Or a missing key would be reported only once the cache had gone stale.
  keyOrPlaceholder(server);
  const cache = new ModelCache(host, server);
  const known = cache.get(name);
  if (known) return known;
  const path = name === TEAM_DEFAULT ? "model" : `model?name=${encodeURIComponent(name)}`;
  const served = await askServer(server, { path }, teamModel);
  cache.set(name, served);
  return served;
}

/** This Paddock's price list may be older than the server's, and lack the model. */
async function factsOf(provider: Provider, served: TeamModel, own: ModelOverrides): Promise<ModelFacts> {
  const listed = served.has_list_prices ? await lookUpFacts(provider, served.model, own) : undefined;
  if (listed && ratesOf(listed)) return listed;
  const unlisted = { ...provider, vendor: undefined, baseUrl: undefined };
  return lookUpFacts(unlisted, served.model, { ...served.prices, ...own });
}
