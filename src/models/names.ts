import { PaddockError } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { PRESETS, type Preset } from "./presets.ts";
import { isTeamServer } from "./provider.ts";
import type { ModelSettings } from "./settings.ts";

const NOT_FOR_CHAT = /embed|moderation|whisper|tts|transcribe|audio|realtime|image|guard|^(text-|ft:)/;

/** The name that was requested, or else the default, followed by each one that its aliases lead to. */
export function modelNames(requested: string | undefined, settings: ModelSettings, host: Host): string[] {
  return followAliases(requested ?? settings.model ?? teamDefault(settings) ?? defaultModel(host), settings);
}

/** After the name of a team's server, it stands for that server's default model. */
export const TEAM_DEFAULT = "default";

/** The providers that are a team's server. */
export function teamProviders({ providers = {} }: ModelSettings): string[] {
  return Object.keys(providers).filter((name) => isTeamServer(providers[name]));
}

export function teamDefault(settings: ModelSettings): string | undefined {
  const [first] = teamProviders(settings);
  return first && `${first}/${TEAM_DEFAULT}`;
}

/** The server that has the last word on what these names resolve to, if there is one. */
export function teamProviderOf(names: readonly string[], settings: ModelSettings): string | undefined {
  return teamProviders(settings).find((provider) => names.at(-1)?.startsWith(`${provider}/`));
}

function followAliases(requested: string, settings: ModelSettings): string[] {
  const aliases = new Map(Object.entries(settings.aliases ?? {}));
  const seen: string[] = [];
  let name = requested;
  for (let next = aliases.get(name); next !== undefined; next = aliases.get(name)) {
    if (seen.includes(name)) {
      const circle = [...seen, name].join(" -> ");
      throw new PaddockError(
        "usage",
        `The aliases go in a circle: ${circle}.`,
        "Correct aliases in config.yaml.",
      );
    }
    seen.push(name);
    name = next;
  }
  return [...seen, name];
}

/** The user's own names, then the price list's for each provider that has a key. */
export async function knownModels(settings: ModelSettings, { env }: Host): Promise<string[]> {
  const { model = teamDefault(settings), models = {}, aliases = {}, providers = {} } = settings;
  const own = [...(model ? [model] : []), ...Object.keys(aliases), ...Object.keys(models)];
  const hasOwnKey = ([name]: [string, Preset]) =>
    providers[name]?.api_key_env ?? providers[name]?.api_key_secret;
  const presets = new Map([...presetsWithKey(env), ...[...PRESETS].filter(hasOwnKey)]);
  if (presets.size === 0) return own;
  const { findProvider } = await import("@pydantic/genai-prices");
  const listed = [...presets].flatMap(([name, { vendor, defaultModel }]) => {
    const all = findProvider({ providerId: vendor })?.models ?? [];
    const ids = all.filter((each) => !each.deprecated && !NOT_FOR_CHAT.test(each.id)).map(({ id }) => id);
    return [...(defaultModel ? [defaultModel] : []), ...ids].map((id) => `${name}/${id}`);
  });
  return [...own, ...listed];
}

function presetsWithKey(env: Host["env"]) {
  return [...PRESETS].filter(([, { keyVariables }]) => keyVariables.some((name) => env[name]?.trim()));
}

function defaultModel({ env, home }: Host): string {
  const withKey = presetsWithKey(env);
  for (const [name, preset] of withKey) if (preset.defaultModel) return `${name}/${preset.defaultModel}`;
  const [provider] = withKey[0] ?? [];
  if (provider) {
    const remedy = `Pass --model ${provider}/MODEL, or set model in ${home}/config.yaml.`;
    throw new PaddockError("usage", `There is a key for ${provider}, but no model is named.`, remedy);
  }
  throw new PaddockError(
    "usage",
    "There is no model to use: no provider's API key is in the environment, and no model is named.",
    `Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or set model and providers in ${home}/config.yaml.`,
  );
}
