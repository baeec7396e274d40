import type { Host } from "../base/host.ts";
import { lookUpFacts } from "./facts.ts";
import type { Model } from "./model.ts";
import { modelNames } from "./names.ts";
import type { Protocol } from "./protocols.ts";
import { findProvider, type Keyring, type Provider } from "./provider.ts";
import type { ModelSettings } from "./settings.ts";

/** A model as the gateway reaches it: in its provider's own wire format, with no SDK between. */
export interface Endpoint extends Omit<Model, "send"> {
  /** The name that the provider knows it by, and that an agent puts in its requests. */
  readonly modelId: string;
  readonly provider: Provider;
}

/** What the gateway can pass on to a provider's model. It may be nothing. */
export function protocolsOf({ api }: Pick<Provider, "api" | "vendor">, _modelId: string): Protocol[] {
  if (api === "anthropic") return ["messages"];
  if (api === "openai-responses") return ["responses"];
  return api === "openai-chat" ? ["chat"] : [];
}

/** Throws if a credential is missing. Nothing is sent. */
export async function resolveEndpoint(
  requested: string | undefined,
  settings: ModelSettings,
  host: Host,
  keyring: Keyring,
): Promise<Endpoint> {
  const names = modelNames(requested, settings, host);
  const name = names.at(-1) as string;
  const [providerName = "", ...rest] = name.split("/");
  const modelId = rest.join("/");
  const provider = findProvider(providerName, settings, host, keyring);
  const overrides = settings.models?.[name] ?? {};
  return {
    name,
    aliases: names.slice(0, -1),
    modelId,
    provider,
    outputTokensMax: overrides.max_output_tokens,
    facts: () => lookUpFacts(provider, modelId, overrides),
  };
}
