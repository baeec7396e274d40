import { destinationOf, isLoopback } from "../base/addresses.ts";
import { PaddockError } from "../base/errors.ts";
import type { Environment, Host } from "../base/host.ts";
import { Redactor } from "../base/redactor.ts";
import { Secret } from "../base/secret.ts";
import { suggest } from "../base/wording.ts";
import type { ApiName } from "./apis/api.ts";
import { PRESETS, type Preset } from "./presets.ts";
import { PROTOCOLS, type Protocol } from "./protocols.ts";
import type { ModelSettings, ProviderSettings } from "./settings.ts";

/** What providers need of the user's secrets. */
export interface Keyring {
  /** A secret from the vault. Throws if it cannot be had. */
  secret(name: string): Secret;
  redactor: Redactor;
}

/** Where a model is and how to be let in. */
export interface Provider {
  name: string;
  api: ApiName;
  /** Only for a team's server, which says them for each model. */
  protocols?: Protocol[];
  baseUrl: string | undefined;
  /** The variable or config key to change for another address. */
  addressSource: string;
  key: Secret | undefined;
  /** The variable that the key came from, or should come from. */
  keyVariable: string | undefined;
  /** Is told of each credential that turns up at run time. */
  redactor: Redactor;
  /** The user named this server, so it may well need no key. */
  isOwnServer: boolean;
  /** Whose service this is, by its id in the price list. Only then may it have that vendor's credentials. */
  vendor: string | undefined;
  settings: ProviderSettings;
}

/** The APIs whose address follows from a region. */
const REGIONAL_APIS: readonly ApiName[] = ["bedrock", "vertex"];

export function findProvider(
  name: string,
  settings: ModelSettings,
  { env }: Host,
  keyring?: Keyring,
): Provider {
  const configured = new Map(Object.entries(settings.providers ?? {}));
  if (!configured.has(name) && !PRESETS.has(name)) {
    const known = [...configured.keys(), ...PRESETS.keys()];
    const remedy = `${suggest(name, known)} Others are added under providers in config.yaml.`;
    throw new PaddockError("usage", `There is no provider named "${name}".`, remedy);
  }
  const own = configured.get(name) ?? {};
  const preset = presetFor(name, own);
  const provider: Provider = {
    name,
    ...apiOf(own, preset),
    ...findAddress(name, own, preset, env),
    ...(own.api_key_secret ? keyFromVault(own.api_key_secret, keyring) : findKey(own, preset, env)),
    redactor: keyring?.redactor ?? new Redactor(),
    isOwnServer: own.base_url !== undefined && !own.api_key_env && !own.api_key_secret && !isTeamServer(own),
    vendor: preset?.vendor,
    settings: own,
  };
  checkAddress(provider);
  if (provider.key) provider.redactor.add(provider.key);
  return provider;
}

export function isTeamServer(own: ProviderSettings | undefined): boolean {
  return own?.api === "paddock";
}

/** Until a team's server has been asked about a model, it may speak anything. */
function apiOf({ api }: ProviderSettings, preset: Preset | undefined): Pick<Provider, "api" | "protocols"> {
  if (api === "paddock") return { api: "openai-chat", protocols: Object.keys(PROTOCOLS) as Protocol[] };
  return { api: api ?? preset?.api ?? "openai-chat" };
}

/** A vendor's key goes only to that vendor, or to a server that the user has given the vendor's name. */
function presetFor(name: string, own: ProviderSettings): Preset | undefined {
  if (isTeamServer(own)) return undefined;
  if (PRESETS.has(name)) return PRESETS.get(name);
  // Chat Completions has many vendors, so it implies none.
  if (own.base_url !== undefined || own.api === "openai-chat") return undefined;
  return [...PRESETS.values()].find(({ api }) => api === own.api);
}

function findAddress(name: string, own: ProviderSettings, preset: Preset | undefined, env: Environment) {
  const configKey = `providers.${name}.base_url in config.yaml`;
  if (own.base_url !== undefined || !preset) {
    return { baseUrl: withoutEndSlash(own.base_url), addressSource: configKey };
  }
  const variable = firstSet(preset.urlVariables ?? [], env);
  const url = variable ? env[variable]?.trim() : preset.defaultUrl?.(env);
  const versioned = url && preset.withVersion ? preset.withVersion(url) : url;
  return { baseUrl: withoutEndSlash(versioned), addressSource: variable ?? configKey };
}

function checkAddress({ name, api, baseUrl, addressSource, settings }: Provider): void {
  const problem = addressProblem(api, baseUrl) ?? (isTeamServer(settings) ? exposure(baseUrl) : undefined);
  if (problem) throw new PaddockError("usage", `The provider "${name}" ${problem}.`, `Set ${addressSource}.`);
}

function addressProblem(api: ApiName, url: string | undefined): string | undefined {
  if (url === undefined) return REGIONAL_APIS.includes(api) ? undefined : "has no address";
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return "has an address that is no http or https URL";
  // Addresses appear in messages and in the log.
  const { username, password } = new URL(url);
  return username || password ? "has an address that holds a password" : undefined;
}

function exposure(url = ""): string | undefined {
  if (/^https:/i.test(url) || isLoopback(destinationOf(url)?.host ?? "")) return undefined;
  return "has a plain http address, which would show your key to the network; use https";
}

function findKey(own: ProviderSettings, preset: Preset | undefined, env: Environment) {
  const variables = own.api_key_env ? [own.api_key_env] : (preset?.keyVariables ?? []);
  const keyVariable = firstSet(variables, env);
  if (keyVariable === undefined) return { key: undefined, keyVariable: variables[0] };
  return { key: asKey(env[keyVariable] ?? "", keyVariable, "Set it again."), keyVariable };
}

function keyFromVault(name: string, keyring: Keyring | undefined) {
  const remedy = `Set it again with \`paddock secrets set ${name}\`.`;
  const key = keyring && asKey(keyring.secret(name).reveal(), `The secret ${name}`, remedy);
  return { key, keyVariable: undefined };
}

function asKey(text: string, holder: string, remedy: string): Secret {
  if (/^[!-~]+$/.test(text.trim())) return new Secret(text.trim());
  throw new PaddockError("usage", `${holder} holds spaces or other characters that no key has.`, remedy);
}

export function isOpenAi({ vendor, baseUrl }: Pick<Provider, "vendor" | "baseUrl">): boolean {
  return vendor === "openai" || (baseUrl !== undefined && new URL(baseUrl).hostname === "api.openai.com");
}

/** What to check when a key is rejected. */
export function keyPlace({ settings, keyVariable }: Provider): string | undefined {
  const name = settings.api_key_secret;
  return name ? `the secret ${name} (\`paddock secrets set ${name}\` replaces it)` : keyVariable;
}

function firstSet(variables: readonly string[], env: Environment): string | undefined {
  return variables.find((variable) => env[variable]?.trim());
}

function withoutEndSlash(url: string | undefined): string | undefined {
  return url?.replace(/\/+$/, "") || undefined;
}

export function missingKey(provider: Provider, alternative = ""): PaddockError {
  const remedy = provider.keyVariable
    ? `Set ${provider.keyVariable} in the environment${alternative}.`
    : `Set providers.${provider.name}.api_key_env or api_key_secret in config.yaml${alternative}.`;
  return new PaddockError("usage", `There is no API key for the provider "${provider.name}".`, remedy);
}

/** The key to send. The SDKs are always given one, or they would look for the vendor's in the environment. */
export function keyOrPlaceholder(provider: Provider): string {
  if (provider.key) return provider.key.reveal();
  if (provider.isOwnServer) return "none";
  throw missingKey(provider);
}
