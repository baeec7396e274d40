import { isDeepStrictEqual } from "node:util";
import { PaddockError } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import { clipMiddle } from "../../base/wording.ts";
import { refusalByRule } from "../../gate/model-refusals.ts";
import { type Endpoint, protocolsOf, resolveEndpoint } from "../../models/endpoint.ts";
import { ratesOf } from "../../models/facts.ts";
import { MODEL_NAME } from "../../models/model.ts";
import { knownModels, modelNames, teamProviderOf } from "../../models/names.ts";
import type { TeamModel } from "../../models/team/wire.ts";
import type { Policy } from "../../policy/policy.ts";
import type { App } from "../app.ts";
import { providerNames } from "../policy/providers.ts";
import { keyringOf } from "../turn/open-model.ts";

/** An endpoint keeps its prices and its sign-in. A caller can think up any number of names. */
const ENDPOINTS_KEPT = 256;
const NAME_SHOWN_MAX = 100;

/** The models that the team gateway can reach with the server's keys. The rules are judged apart. */
export class ServedModels {
  readonly #endpoints = new Map<string | undefined, Endpoint>();
  #madeFrom: Pick<App, "config" | "vault"> | undefined;

  /** With no name, the server's default. */
  async find(app: App, name: string | undefined): Promise<Endpoint> {
    const { config, vault } = app;
    const isStale = this.#madeFrom?.vault !== vault || !isDeepStrictEqual(this.#madeFrom.config, config);
    if (isStale || this.#endpoints.size >= ENDPOINTS_KEPT) this.#endpoints.clear();
    this.#madeFrom = { config, vault };
    const endpoint = this.#endpoints.get(name) ?? (await open(app, name));
    if (this.#madeFrom.config === config && this.#madeFrom.vault === vault)
      this.#endpoints.set(name, endpoint);
    return endpoint;
  }

  /** Those that the settings and the price list name. A provider may have more. */
  async allowed(app: App, policy: Policy): Promise<string[]> {
    const allowed: string[] = [];
    for (const name of new Set(await knownModels(app.config, app.host))) {
      const endpoint = await this.find(app, name).catch(() => undefined);
      if (endpoint && !refusalByRule(policy, [...endpoint.aliases, endpoint.name])) allowed.push(name);
    }
    return allowed;
  }
}

export function requireProvider({ config }: App, name: string): void {
  if (!providerNames(config).includes(name)) throw notServed(`the provider ${name}`);
}

function notServed(what: string, why = ""): Problem {
  return new Problem(
    "model_not_found",
    `This server does not serve ${clipMiddle(what, NAME_SHOWN_MAX)}${why}.`,
    "`paddock doctor` lists its models. Its operator can add one, or a provider's key.",
  );
}

async function open(app: App, name: string | undefined): Promise<Endpoint> {
  const { config, host } = app;
  const what = name === undefined ? "a default model" : `the model ${name}`;
  let endpoint: Endpoint;
  try {
    if (name !== undefined && !MODEL_NAME.test(name)) throw notServed(what);
    // Two servers that named each other would pass a call round for ever.
    if (teamProviderOf(modelNames(name, config, host), config))
      throw notServed(what, ", which is another server's");
    endpoint = await resolveEndpoint(name, config, host, keyringOf(app));
  } catch (error) {
    // The reasons name the operator's variables and files.
    throw error instanceof PaddockError && !(error instanceof Problem) ? notServed(what) : error;
  }
  if (protocolsOf(endpoint.provider, endpoint.modelId).length > 0) return endpoint;
  throw notServed(what, ", since the gateway does not speak its provider's API");
}

export async function describeModel({ config }: App, endpoint: Endpoint): Promise<TeamModel> {
  const { name, provider, modelId } = endpoint;
  const facts = await endpoint.facts();
  const stated = Object.keys(config.models?.[name] ?? {});
  return {
    provider: provider.name,
    model: modelId,
    aliases: [...endpoint.aliases],
    protocols: protocolsOf(provider, modelId),
    vendor: provider.vendor ?? null,
    prices: ratesOf(facts) ?? null,
    has_list_prices: provider.vendor !== undefined && !stated.some((key) => key.endsWith("_per_mtok")),
    context_tokens: facts.isContextGuessed ? null : facts.contextTokens,
    max_output_tokens: endpoint.outputTokensMax ?? null,
    images: endpoint.takesImages ?? true,
  };
}
