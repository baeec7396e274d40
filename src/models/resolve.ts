import { PaddockError } from "../base/errors.ts";
import { type Host, userPath } from "../base/host.ts";
import { suggest } from "../base/wording.ts";
import { loadApi } from "./apis/load.ts";
import { lookUpFacts } from "./facts.ts";
import { type Model, type ModelFacts, REPLAY_PREFIX } from "./model.ts";
import { PRESETS } from "./presets.ts";
import { findProvider } from "./provider.ts";
import { sendTo } from "./send.ts";
import type { ModelSettings } from "./settings.ts";

/** The model that a name stands for; with none, the default. Nothing is sent and nothing is probed. */
export async function resolveModel(
  requested: string | undefined,
  settings: ModelSettings,
  host: Host,
): Promise<Model> {
  const name = followAliases(requested ?? settings.model ?? defaultModel(host), settings);
  if (name.startsWith(REPLAY_PREFIX)) {
    const { replayModel } = await import("./replay.ts");
    const file = userPath(host, name.slice(REPLAY_PREFIX.length));
    return replayModel(REPLAY_PREFIX + file, file);
  }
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
  const provider = findProvider(providerName, settings, host);
  const overrides = settings.models?.[name] ?? {};
  const api = await loadApi(provider.api);
  const connection = await api.connect(provider, modelId, host);
  const target = { name, provider, connection, outputTokensMax: overrides.max_output_tokens };
  let facts: Promise<ModelFacts> | undefined;
  return {
    name,
    facts() {
      facts ??= lookUpFacts(provider, modelId, overrides);
      return facts;
    },
    send: (request, onDelta, signal) => sendTo(target, request, onDelta, signal),
  };
}

function followAliases(requested: string, settings: ModelSettings): string {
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
  return name;
}

function defaultModel({ env, home }: Host): string {
  const withKey = [...PRESETS].filter(([, { keyVariables }]) =>
    keyVariables.some((name) => env[name]?.trim()),
  );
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
