import type { Agent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { protocolsOf, resolveEndpoint } from "../../models/endpoint.ts";
import type { Policy } from "../../policy/policy.ts";
import { type ExternalName, RUNTIMES } from "../../runtimes/catalogue.ts";
import type { ExternalAgent } from "../../runtimes/external/lodging.ts";
import type { App } from "../app.ts";
import { findAgent } from "./find-agent.ts";

export interface ExternalRequest {
  runtime: ExternalName;
  agent: Agent;
  policy: Policy;
  projectRoot: string;
  /** With none, the default. */
  model: string | undefined;
}

/** Settles all about another agent that can refuse its turn. */
export async function admitExternal(app: App, request: ExternalRequest): Promise<ExternalAgent> {
  const runtime = RUNTIMES[request.runtime];
  const { command, extra_args = [], instructions } = request.agent.definition;
  const program = command
    ? { argv: command, mounts: [], warnings: [] }
    : await findAgent(app.host, runtime, request.projectRoot);
  const about = { runtime, program, instructions, extraArgs: extra_args };
  if (runtime.protocols.length === 0) return { ...about, model: undefined };

  const keyring = { secret: (name: string) => app.vault.require(name), redactor: app.redactor };
  const resolve = (name: string | undefined) => resolveEndpoint(name, app.config, app.host, keyring);
  const endpoint = await resolve(request.model);
  const spoken = protocolsOf(endpoint.provider, endpoint.modelId);
  const protocol = runtime.protocols.find((each) => spoken.includes(each));
  if (!protocol) throw new PaddockError("usage", `${runtime.title} cannot use ${endpoint.name}.`, "");
  const contextTokens = app.config.models?.[endpoint.name]?.context_tokens;
  return { ...about, model: { endpoint, resolve, protocol, contextTokens } };
}
