import { PaddockError } from "../base/errors.ts";
import { type Host, userPath } from "../base/host.ts";
import { suggest } from "../base/wording.ts";
import { loadApi } from "./apis/load.ts";
import { lookUpFacts } from "./facts.ts";
import { type Model, type ModelFacts, REPLAY_PREFIX } from "./model.ts";
import { modelNames } from "./names.ts";
import { findProvider, type Keyring } from "./provider.ts";
import { sendTo } from "./send.ts";
import type { ModelSettings } from "./settings.ts";

/** The model that a name stands for; with none, the default. Nothing is sent and nothing is probed. */
export async function resolveModel(
  requested: string | undefined,
  settings: ModelSettings,
  host: Host,
  keyring?: Keyring,
): Promise<Model> {
  const names = modelNames(requested, settings, host);
  const name = names.at(-1) as string;
  if (name.startsWith(REPLAY_PREFIX)) {
    const { replayModel } = await import("./replay.ts");
    const file = userPath(host, name.slice(REPLAY_PREFIX.length));
    return { ...replayModel(REPLAY_PREFIX + file, file), aliases: names.slice(0, -1) };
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
  const provider = findProvider(providerName, settings, host, keyring);
  const overrides = settings.models?.[name] ?? {};
  const api = await loadApi(provider.api);
  const connection = await api.connect(provider, modelId, host);
  const target = { name, provider, connection };
  let facts: Promise<ModelFacts> | undefined;
  return {
    name,
    aliases: names.slice(0, -1),
    outputTokensMax: overrides.max_output_tokens ?? connection.outputTokensDefault,
    facts() {
      facts ??= lookUpFacts(provider, modelId, overrides);
      return facts;
    },
    send: (request, onDelta, signal) => sendTo(target, request, onDelta, signal),
  };
}
