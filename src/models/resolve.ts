import { type Host, userPath } from "../base/host.ts";
import { loadApi } from "./apis/load.ts";
import { findListing } from "./listing.ts";
import { type Model, REPLAY_PREFIX } from "./model.ts";
import { modelNames } from "./names.ts";
import type { Keyring } from "./provider.ts";
import { sendTo } from "./send.ts";
import type { ModelSettings } from "./settings.ts";

/** The model that a name stands for; with none, the default. Only a team's server is asked anything. */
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
  const { provider, modelId, ...model } = await findListing(names, settings, host, keyring);
  const api = await loadApi(provider.api);
  const connection = await api.connect(provider, modelId, host);
  const target = { name: model.name, provider, connection };
  return {
    ...model,
    outputTokensMax: model.outputTokensMax ?? connection.outputTokensDefault,
    send: (request, onDelta, signal) => sendTo(target, request, onDelta, signal),
  };
}
