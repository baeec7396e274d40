import { PaddockError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { suggest } from "../base/wording.ts";
import { lookUpFacts } from "./facts.ts";
import type { Model, ModelFacts } from "./model.ts";
import { findProvider, isTeamServer, type Keyring, type Provider } from "./provider.ts";
import type { ModelSettings } from "./settings.ts";

/** What the settings say of a provider's model, however it is then called. */
export interface Listing extends Omit<Model, "send"> {
  /** The name that the provider knows it by, and that an agent puts in its requests. */
  readonly modelId: string;
  readonly provider: Provider;
  /** A window that settings give, and that an agent could not know by itself. */
  readonly statedContextTokens: number | undefined;
}

/** As `listingOf`, but a team's server is asked about its model. */
export async function findListing(
  names: readonly string[],
  settings: ModelSettings,
  host: Host,
  keyring: Keyring | undefined,
): Promise<Listing> {
  const written = listingOf(names, settings, host, keyring);
  if (!isTeamServer(written.provider.settings)) return written;
  return (await import("./team/listing.ts")).teamListing(written, settings, host);
}

/** `names` go from the one that was requested to the resolved one. */
export function listingOf(
  names: readonly string[],
  settings: ModelSettings,
  host: Host,
  keyring: Keyring | undefined,
): Listing {
  const name = names.at(-1) as string;
  const [, providerName, modelId] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  if (!providerName || !modelId) {
    const known = [...Object.keys(settings.aliases ?? {}), ...Object.keys(settings.models ?? {})];
    const hint = known.length > 0 ? ` ${suggest(name, known)}` : "";
    throw new PaddockError(
      "usage",
      `Unknown model "${name}".`,
      `Name it as PROVIDER/MODEL, such as openai/gpt-5.5.${hint}`,
    );
  }
  const provider = findProvider(providerName, settings, host, keyring);
  const overrides = settings.models?.[name] ?? {};
  let facts: Promise<ModelFacts> | undefined;
  return {
    name,
    aliases: names.slice(0, -1),
    modelId,
    provider,
    statedContextTokens: overrides.context_tokens,
    outputTokensMax: overrides.max_output_tokens,
    takesImages: overrides.images ?? provider.vendor !== "deepseek",
    facts() {
      facts ??= lookUpFacts(provider, modelId, overrides);
      return facts;
    },
  };
}
