import { PaddockError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { Secret } from "../base/secret.ts";
import { suggest } from "../base/wording.ts";
import type { ApiName } from "./apis/api.ts";
import { PRESETS } from "./presets.ts";
import type { ModelSettings, ProviderSettings } from "./settings.ts";

/** Where a model is and how to be let in. */
export interface Provider {
  name: string;
  api: ApiName;
  baseUrl: string | undefined;
  key: Secret | undefined;
  /** The variable that the key came from, or should come from. */
  keyVariable: string | undefined;
  /** The user named this server, so it may well need no key. */
  isOwnServer: boolean;
  vendor: string | undefined;
  settings: ProviderSettings;
}

export function findProvider(name: string, settings: ModelSettings, { env }: Host): Provider {
  const own = new Map(Object.entries(settings.providers ?? {})).get(name);
  const named = PRESETS.get(name);
  if (!own && !named) {
    const known = [...Object.keys(settings.providers ?? {}), ...PRESETS.keys()];
    const remedy = `${suggest(name, known)} Others are added under providers in config.yaml.`;
    throw new PaddockError("usage", `There is no provider named "${name}".`, remedy);
  }
  const api = own?.api ?? named?.api ?? "openai-chat";
  const ofApi = [...PRESETS.values()].find((preset) => preset.api === api && api !== "openai-chat");
  // A vendor's key goes only to that vendor, or to a server that the user has given the vendor's name.
  const preset = named ?? (own?.base_url ? undefined : ofApi);
  const baseUrl = (own?.base_url ?? preset?.baseUrl?.(env))?.replace(/\/+$/, "") || undefined;
  if (
    baseUrl === undefined
      ? api !== "bedrock" && api !== "vertex"
      : !/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)
  ) {
    const problem = baseUrl === undefined ? "has no address" : "has an address that is no http or https URL";
    throw new PaddockError(
      "usage",
      `The provider "${name}" ${problem}.`,
      `Set providers.${name}.base_url in config.yaml.`,
    );
  }

  const variables = own?.api_key_env ? [own.api_key_env] : (preset?.keyVariables ?? []);
  const keyVariable = variables.find((variable) => env[variable]?.trim()) ?? variables[0];
  const key = keyVariable && env[keyVariable]?.trim();
  if (key && /[^!-~]/.test(key)) {
    throw new PaddockError(
      "usage",
      `${keyVariable} holds spaces or other characters that no key has.`,
      "Set it again.",
    );
  }
  return {
    name,
    api,
    baseUrl,
    key: key ? new Secret(key) : undefined,
    keyVariable,
    isOwnServer: own?.base_url !== undefined && own.api_key_env === undefined,
    vendor: (named ?? ofApi)?.vendor,
    settings: own ?? {},
  };
}

export function missingKey(provider: Provider, alternative = ""): PaddockError {
  const remedy = provider.keyVariable
    ? `Set ${provider.keyVariable} in the environment${alternative}.`
    : `Set providers.${provider.name}.api_key_env in config.yaml${alternative}.`;
  return new PaddockError("usage", `There is no API key for the provider "${provider.name}".`, remedy);
}

/** The key to send. The SDKs are always given one, or they would look for the vendor's in the environment. */
export function keyOrPlaceholder(provider: Provider): string {
  if (provider.key) return provider.key.reveal();
  if (provider.isOwnServer) return "none";
  throw missingKey(provider);
}
