import type { Caller } from "../../access/roles.ts";
import { DEFAULT_AGENT } from "../../agents/agent.ts";
import { agentRevisions, type DefinitionContent } from "../../agents/revisions.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import type { Alongside } from "../../store/store.ts";
import type { PageQuery } from "../api/fields.ts";
import { agentNames, fileAgent, storedAgent } from "./agents.ts";
import { pageByName } from "./lists.ts";
import { rehearse } from "./plan-turn.ts";
import { readStored, revise, type Shelf, UNSTORED } from "./revise.ts";
import type { Service } from "./service.ts";
import { withDraft } from "./sessions.ts";

/** An agent as the API shows it. Only a stored one has a revision, an author and times. */
export interface Definition extends DefinitionContent {
  name: string;
  source: "built_in" | "file" | "stored";
  revision: number | null;
  author: string | null;
  created_at: string | null;
  updated_at: string | null;
}

const AGENTS: Shelf<DefinitionContent> = {
  noun: "agent",
  entry: "definition",
  revisions: agentRevisions,
  hasFile: async (...asked) => (await fileAgent(...asked)) !== undefined,
};

export async function getDefinition(service: Service, caller: Caller, name: string): Promise<Definition> {
  const { redactor } = service.app;
  const fromFile = await fileAgent(service, caller, name);
  if (fromFile) {
    // The rest may hold secrets and paths of the host.
    const { description, runtime, model, instructions, mode, tools } = fromFile.definition;
    const definition = redactor.value({ description, runtime, model, instructions, mode, tools });
    return { name, source: "file", definition, ...UNSTORED };
  }
  const stored = await readStored(service, caller, AGENTS, name);
  if (stored) return { name, source: "stored", ...stored };
  if (name !== DEFAULT_AGENT) throw notFound("agent", name);
  return { name, source: "built_in", definition: {}, ...UNSTORED };
}

export async function listDefinitions(service: Service, caller: Caller, query: PageQuery) {
  const read = (name: string) => getDefinition(service, caller, name);
  return pageByName(service, "agent", await agentNames(service, caller), query, read);
}

/**
 * Stores a new revision, if a turn could run with it now. `revision` is the one that the writer saw, or 0 to
 * insist that there is none. To write what is there already changes nothing.
 */
export async function putDefinition(
  service: Service,
  caller: Caller,
  name: string,
  given: DefinitionContent,
  revision?: number,
  alongside?: Alongside<string>,
): Promise<Definition> {
  const content = service.app.redactor.value(given);
  if (Buffer.byteLength(JSON.stringify(content)) > LIMITS.configFileBytes) {
    const message = `The definition is over ${formatBytes(LIMITS.configFileBytes)}.`;
    throw new Problem("too_large", message, "Keep long instructions in the workspace's AGENTS.md.");
  }
  const check = async (next: number) => {
    const agent = await storedAgent(service, caller, { name, revision: next, content });
    await withDraft(service, caller, {}, (draft) => rehearse(service, caller, draft, agent));
  };
  await revise(service, caller, AGENTS, { name, revision, content, check, alongside });
  return getDefinition(service, caller, name);
}

export function deleteDefinition(service: Service, caller: Caller, name: string): Promise<void> {
  return revise(service, caller, AGENTS, { name });
}
