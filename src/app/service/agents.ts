import * as z from "zod";
import type { Caller } from "../../access/roles.ts";
import { tenantPolicySchema } from "../../access/tenant-policy.ts";
import { isOperators, LOCAL_TENANT } from "../../access/tenants.ts";
import {
  type Agent,
  DEFAULT_AGENT,
  type FindChild,
  fileAgentNames,
  loadAgent,
  loadTrustedAgent,
  trustedAgentNames,
} from "../../agents/agent.ts";
import { agentRevisions, type DefinitionContent } from "../../agents/revisions.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { grantsOf } from "../../policy/grants.ts";
import { storedLayer } from "../../policy/stored-layer.ts";
import { joinInstructions } from "../../sessions/turn-terms.ts";
import { findProject } from "../../workspace/project.ts";
import {
  requireAllowedFolders,
  requireAllowedSecrets,
  requireNamedModel,
  VAULT_REMEDY,
} from "../access/tenant-rules.ts";
import { LAUNCH_KEYS } from "../agents/fit.ts";
import { checked } from "../api/perform.ts";
import { secretsInVariable } from "../secrets/known-secrets.ts";
import { refuseUnderLock, requireAllowedRemotes } from "./remote-tools.ts";
import type { Service } from "./service.ts";

interface Within extends Pick<Caller, "tenant"> {
  /** The project whose agent files count, if it is not the one that Paddock was started in. */
  folder?: string;
  /** Passes over a file of that project that was never trusted, as a lock does. */
  trustedOnly?: boolean;
}

/** The names that a caller can run, in order. */
export async function agentNames(service: Service, { tenant }: Within): Promise<string[]> {
  const stored = await agentRevisions.names(service.app.store, tenant);
  return [...new Set([DEFAULT_AGENT, ...namesOfFiles(service, { tenant }), ...stored])].sort();
}

/** Finds an agent by its name, never by a path. The operator's files come first, so that no key can replace one. */
export async function findAgent(service: Service, caller: Within, name: string): Promise<Agent> {
  const agent = await agentIfAny(service, caller, name);
  if (!agent) throw notFound("agent", name);
  return agent;
}

/** An agent's children are found as the agent itself was. */
function childFinder(service: Service, caller: Within): FindChild {
  return (name, { trustedOnly }) => agentIfAny(service, { ...caller, trustedOnly }, name);
}

async function agentIfAny(service: Service, caller: Within, name: string): Promise<Agent | undefined> {
  const findChild = childFinder(service, caller);
  const fromFile = await fileAgent(service, caller, name);
  if (fromFile) return { ...fromFile, findChild };
  const latest = await agentRevisions.latest(service.app.store, { tenant: caller.tenant, name });
  if (latest?.content) return storedAgent(service, caller, { ...latest, content: latest.content });
  return name === DEFAULT_AGENT ? { name, definition: {}, standing: true, findChild } : undefined;
}

/** A file may grant secrets and folders of the host, so only the operator's own projects see them. */
export function seesFiles(tenant: string): boolean {
  return isOperators(tenant);
}

/** An editor can write to the folder where Paddock was started, if that is a workspace, and so get round a lock. */
export function needsTrust({ settings }: Service): boolean {
  return settings.lock_definitions || settings.lock_commands;
}

function namesOfFiles(service: Service, { tenant, folder, trustedOnly }: Within): string[] {
  const { host } = service.app;
  const list = trustedOnly || needsTrust(service) ? trustedAgentNames : fileAgentNames;
  return seesFiles(tenant) ? list(host, folder ?? findProject(host).root) : [];
}

/** The one that `paddock run --agent NAME` would find where Paddock was started. */
export async function fileAgent(service: Service, within: Within, name: string): Promise<Agent | undefined> {
  const { host } = service.app;
  const { tenant, folder } = within;
  const mayExist = name === DEFAULT_AGENT ? seesFiles(tenant) : namesOfFiles(service, within).includes(name);
  const load = within.trustedOnly || needsTrust(service) ? loadTrustedAgent : loadAgent;
  const agent = mayExist ? await load(host, folder ?? findProject(host).root, name) : undefined;
  return agent?.file ? agent : undefined;
}

/** It is judged each time, and not only when it is written, since the operator may have taken something back. */
export async function storedAgent(
  service: Service,
  caller: Within,
  { name, revision, content }: { name: string; revision: number; content: DefinitionContent },
): Promise<Agent> {
  const { definition, base } = content;
  const stored = { place: `the definition of ${name}`, revision };
  if (base !== undefined) {
    const latest = await agentRevisions.latest(service.app.store, { tenant: caller.tenant, name: base });
    if (base === name || latest?.content?.base !== undefined) {
      throw invalid("base", `${base} cannot be a base, since it has one itself.`, "Name that agent's base.");
    }
    return {
      ...withInstructions(await findAgent(service, caller, base), definition.instructions),
      name,
      stored,
    };
  }
  // Policy is for an admin to grant, so an editor's has no standing.
  const layer =
    definition.policy && storedLayer("agent", stored.place, definition.policy, { standing: false });
  const agent = { name, definition, stored, standing: true, layer, findChild: childFinder(service, caller) };
  await requireAllowed(service, caller, agent);
  return agent;
}

export function withInstructions(agent: Agent, added: string | undefined): Agent {
  if (!added) return agent;
  const instructions = joinInstructions(agent.definition.instructions, added);
  return { ...agent, definition: { ...agent.definition, instructions } };
}

async function requireAllowed(service: Service, { tenant }: Within, { definition, layer }: Agent) {
  requireNamedModel({ tenant }, definition.model);
  const launchKey = [...LAUNCH_KEYS, "hooks" as const].find((key) => definition[key]);
  if (launchKey) refuseUnderLock(service, launchKey);
  const [grant] = layer ? grantsOf(layer) : [];
  if (grant) {
    const remedy =
      "A definition's policy can only restrict. An admin can grant that in the project's policy.";
    throw invalid(`policy.${grant.key}`, `policy.${grant.key} is a grant.`, remedy);
  }
  // It has no grant by now, but may still name a path of the host.
  if (tenant !== LOCAL_TENANT) checked(z.object({ policy: tenantPolicySchema.optional() }), definition);
  requireNoSecretIn(definition.env);
  await requireAllowedFolders(service.app.store, tenant, definition);
  await requireAllowedRemotes(service, tenant, definition);
  await requireAllowedSecrets(service.app, { tenant }, definition.secrets);
}

export function requireNoSecretIn(env: Record<string, string> = {}): void {
  const [secret] = Object.entries(env).find((entry) => secretsInVariable(...entry).length > 0) ?? [];
  if (secret)
    throw invalid(`env.${secret}`, `env.${secret} is a secret, which a viewer could read.`, VAULT_REMEDY);
}

function invalid(param: string, message: string, remedy: string): Problem {
  return new Problem("invalid_request", message, remedy, { param });
}
