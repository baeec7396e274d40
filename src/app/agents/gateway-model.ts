import { PaddockError } from "../../base/errors.ts";
import { resolveEndpoint } from "../../models/endpoint.ts";
import { listingOf } from "../../models/listing.ts";
import { REPLAY_PREFIX } from "../../models/model.ts";
import { modelNames, teamDefault } from "../../models/names.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Runtime } from "../../runtimes/catalogue.ts";
import type { GatewayModel } from "../../runtimes/external/lodging.ts";
import type { App } from "../app.ts";
import { admitModel } from "../turn/admit-model.ts";
import { keyringOf } from "../turn/open-model.ts";
import { defaultModelFor, mismatch, needsKey, protocolFor, unknownModel } from "./pairs.ts";

/** The model that another agent will reach through the gateway, and what the two will speak. */
export async function admitGatewayModel(
  app: App,
  runtime: Runtime,
  request: { policy: Policy; model: string | undefined },
): Promise<GatewayModel> {
  const { config, host } = app;
  const resolve = (name: string | undefined) => resolveEndpoint(name, config, host, keyringOf(app));
  const name = request.model ?? config.model ?? teamDefault(config) ?? defaultModelFor(runtime, app);
  const endpoint = await admitModel(app, request.policy, name, async () => {
    const names = modelNames(name, config, host);
    const resolved = names.at(-1) ?? name;
    if (resolved.startsWith(REPLAY_PREFIX)) return resolve(name);
    if (!resolved.includes("/")) throw unknownModel(runtime, resolved, app);
    // A missing key would be the wrong complaint about a model that the agent cannot use anyway.
    const listing = listingOf(names, config, host, keyringOf(app));
    if (!protocolFor(runtime, listing)) throw mismatch(runtime, listing, app);
    return resolve(name).catch((error) => {
      throw error instanceof PaddockError && !listing.provider.key ? needsKey(runtime, error) : error;
    });
  });
  const protocol = protocolFor(runtime, endpoint);
  if (!protocol) throw mismatch(runtime, endpoint, app);
  return { endpoint, resolve, protocol, contextTokens: endpoint.statedContextTokens };
}
