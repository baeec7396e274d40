import { type Caller, requirePermission } from "../../access/roles.ts";
import { DEFAULT_AGENT } from "../../agents/agent.ts";
import {
  addRevision,
  type DefinitionContent,
  firstWritten,
  latestRevision,
  type Revision,
  storedNames,
} from "../../agents/revisions.ts";
import { errorMessage } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import { type PageQuery, page } from "../api/fields.ts";
import { recordBefore } from "../record.ts";
import { refuseSecrets } from "../refuse-secrets.ts";
import { agentNames, fileAgent, storedAgent } from "./agents.ts";
import { badCursor } from "./lists.ts";
import { rehearse } from "./plan-turn.ts";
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

const UNSTORED = { revision: null, author: null, created_at: null, updated_at: null };

export async function getDefinition(service: Service, caller: Caller, name: string): Promise<Definition> {
  const { store, redactor } = service.app;
  const fromFile = await fileAgent(service, caller, name);
  if (fromFile) {
    // The rest may hold secrets and paths of the host.
    const { description, runtime, model, instructions, mode, tools } = fromFile.definition;
    const definition = redactor.value({ description, runtime, model, instructions, mode, tools });
    return { name, source: "file", definition, ...UNSTORED };
  }
  const key = { tenant: caller.tenant, name };
  const latest = await latestRevision(store, key);
  if (latest?.content) {
    const { content, revision, author, created_at: updated_at } = latest;
    const created_at = (await firstWritten(store, key)) ?? updated_at;
    return { name, source: "stored", ...content, revision, author, created_at, updated_at };
  }
  if (name !== DEFAULT_AGENT) throw notFound("agent", name);
  return { name, source: "built_in", definition: {}, ...UNSTORED };
}

/** In the order of their names. A file that cannot be read is left out, and says why when it is asked for. */
export async function listDefinitions(service: Service, caller: Caller, query: PageQuery) {
  const names = await agentNames(service, caller);
  if (query.order === "desc") names.reverse();
  if (query.after !== undefined && !names.includes(query.after)) badCursor();
  const found: Definition[] = [];
  for (const name of names.slice(names.indexOf(query.after ?? "") + 1)) {
    if (found.length > query.limit) break;
    await getDefinition(service, caller, name).then(
      (definition) => found.push(definition),
      (error) => service.app.warn(`The agent ${name} cannot be read: ${errorMessage(error)}`),
    );
  }
  return page(found, query);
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
): Promise<Definition> {
  const content = service.app.redactor.value(given);
  const text = JSON.stringify(content);
  if (Buffer.byteLength(text) > LIMITS.configFileBytes) {
    const message = `The definition is over ${formatBytes(LIMITS.configFileBytes)}.`;
    throw new Problem("too_large", message, "Keep long instructions in the workspace's AGENTS.md.");
  }
  await revise(service, caller, { name, revision }, async (latest, next) => {
    if (JSON.stringify(latest?.content) === text) return undefined;
    if (!latest) refuseSecrets(service.app, "name", name);
    if (!latest?.content) await requireRoom(service, caller);
    const agent = await storedAgent(service, caller, { ...next, content });
    await withDraft(service, caller, {}, (draft) => rehearse(service, caller, draft, agent));
    return { ...next, content };
  });
  return getDefinition(service, caller, name);
}

export function deleteDefinition(service: Service, caller: Caller, name: string): Promise<void> {
  return revise(service, caller, { name }, async (latest, next) => {
    if (!latest?.content) throw notFound("stored definition", name);
    return next;
  });
}

/** The one way that a definition changes. `decide` gives the revision to add, if any. */
async function revise(
  service: Service,
  caller: Caller,
  { name, revision }: { name: string; revision?: number },
  decide: (latest: Revision | undefined, next: Revision) => Promise<Revision | undefined>,
): Promise<void> {
  const { tenant, actor: author } = caller;
  const app = service.appFor(caller);
  requirePermission(caller, "edit");
  if (service.settings.lock_definitions) {
    throw new Problem("locked", "The server has lock_definitions.", "Ask the operator for an agent file.");
  }
  if (await fileAgent(service, caller, name)) {
    throw new Problem(
      "conflict",
      `The agent ${name} is the operator's, from a file.`,
      "Choose another name.",
    );
  }
  await service.serial.run(`definitions ${tenant}`, async () => {
    const latest = await latestRevision(app.store, { tenant, name });
    if (revision !== undefined && revision !== (latest?.content ? latest.revision : 0))
      throw changedMeanwhile(name);
    const next = { tenant, name, revision: (latest?.revision ?? 0) + 1, author, content: undefined };
    const added = await decide(latest, { ...next, created_at: new Date().toISOString() });
    if (!added) return;
    const details = {
      revision: added.revision,
      sha256: added.content && sha256(JSON.stringify(added.content)),
    };
    await recordBefore(app, {
      kind: added.content ? "definition_written" : "definition_removed",
      tenant,
      name,
      details,
    });
    if (!(await addRevision(app.store, added))) throw changedMeanwhile(name);
  });
}

function changedMeanwhile(name: string): Problem {
  return new Problem(
    "conflict",
    `The definition of ${name} has changed since that revision.`,
    "Read it again.",
  );
}

async function requireRoom({ app }: Service, { tenant }: Caller): Promise<void> {
  if ((await storedNames(app.store, tenant)).length < LIMITS.definitions) return;
  throw new Problem("conflict", `The project has ${LIMITS.definitions} definitions.`, "Remove some.");
}
