import { PaddockError } from "../../base/errors.ts";
import { type Endpoint, protocolsOf } from "../../models/endpoint.ts";
import { REPLAY_PREFIX } from "../../models/model.ts";
import { PROTOCOLS, type Protocol } from "../../models/protocols.ts";
import { grantedList } from "../../policy/grants.ts";
import type { Policy } from "../../policy/policy.ts";
import { matchesWildcard } from "../../policy/wildcards.ts";
import type { GatewayParts } from "./gateway.ts";

/** An endpoint keeps its prices and its sign-in, so it is worth keeping. An agent can think up any number. */
const ENDPOINTS_KEPT = 32;

export function providerToolGrants({ layers }: Policy): (name: string) => boolean {
  const grants = grantedList(layers, "models", "provider_tools");
  return (name) => grants.some(({ value }) => matchesWildcard(value, name));
}

/** These names turn on OpenRouter's web search, or settings that may. */
export function refusalOfSearching(name: string, isGranted: (name: string) => boolean) {
  if (!/:online|@preset\//i.test(name) || isGranted("online")) return undefined;
  const remedy = "Name the plain model, or add online to models.provider_tools in your policy.";
  return new PaddockError("refused", `The model ${name} may search the web at the provider.`, remedy);
}

/** Finds the model that a request names. The gate then judges it. */
export class ModelChoice {
  readonly #others = new Map<string, Endpoint>();

  constructor(
    private readonly parts: Pick<GatewayParts, "endpoint" | "resolve">,
    private readonly isGranted: (name: string) => boolean,
  ) {}

  async find(requested: string, protocol: Protocol): Promise<Endpoint> {
    const own = this.parts.endpoint;
    const isOwn = requested === own.modelId || requested === own.name;
    const endpoint = isOwn ? own : (this.#others.get(requested) ?? (await this.#resolve(requested)));
    const spoken = protocolsOf(endpoint.provider, endpoint.modelId);
    if (spoken.includes(protocol)) return endpoint;
    const choices = spoken.map((name) => PROTOCOLS[name]).join(" or ");
    throw new PaddockError(
      "usage",
      `${endpoint.name} cannot be reached through ${PROTOCOLS[protocol]}, and the gateway does not translate.`,
      choices
        ? `Use ${choices}, or choose another model.`
        : "Choose another model, or use the native runtime.",
    );
  }

  async #resolve(requested: string): Promise<Endpoint> {
    if (requested.startsWith(REPLAY_PREFIX)) {
      throw new PaddockError(
        "refused",
        "An agent cannot name a recording as its model.",
        "Name a model of its provider.",
      );
    }
    const refusal = refusalOfSearching(requested, this.isGranted);
    if (refusal) throw refusal;
    const endpoint = await this.parts.resolve(this.parts.endpoint.fullName(requested));
    if (this.#others.size >= ENDPOINTS_KEPT) this.#others.clear();
    this.#others.set(requested, endpoint);
    return endpoint;
  }
}
