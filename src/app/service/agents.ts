import type { Caller } from "../../access/roles.ts";
import { type Agent, DEFAULT_AGENT } from "../../agents/agent.ts";
import { notFound } from "../../base/problem.ts";
import type { Service } from "./service.ts";

/** The names that a caller can run. */
export async function agentNames(_service: Service, _caller: Caller): Promise<string[]> {
  return [DEFAULT_AGENT];
}

/** Finds an agent by its name, never by a path. */
export async function findAgent(
  _service: Service,
  _caller: Pick<Caller, "tenant">,
  name: string,
): Promise<Agent> {
  if (name !== DEFAULT_AGENT) throw notFound("agent", name);
  return { name, definition: {}, standing: true };
}
