import { type Caller, requirePermission } from "../../access/roles.ts";
import { LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { sha256 } from "../../base/sha256.ts";
import { passFence } from "../../store/fence.ts";
import type { Revisions } from "../../store/revisions.ts";
import type { Alongside } from "../../store/store.ts";
import { recordBefore } from "../audit/record.ts";
import { refuseSecrets } from "../secrets/refuse-secrets.ts";
import type { Service } from "./service.ts";

/** A kind of definition that a project stores, beside the operator's files of that kind. */
export interface Shelf<Content> {
  noun: "agent" | "workflow";
  /** How its audit entries begin. */
  entry: "definition" | "workflow";
  revisions: Revisions<Content>;
  hasFile(service: Service, caller: Caller, name: string): Promise<boolean>;
}

interface Change<Content> {
  name: string;
  /** None, to remove it. */
  content?: Content;
  /** The one that the writer saw, or 0 to insist that there is none. */
  revision?: number;
  /** Throws if the content could not be used now. It is given the number that it would have. */
  check?(revision: number): Promise<unknown>;
  /** It is given the name. */
  alongside?: Alongside<string>;
}

/** The one way that a definition changes. To write what is there already changes nothing. */
export async function revise<Content>(
  service: Service,
  caller: Caller,
  shelf: Shelf<Content>,
  { name, content, revision: seen, check, alongside }: Change<Content>,
): Promise<void> {
  const { tenant, actor: author } = caller;
  const app = service.appFor(caller);
  await requireWritable(service, caller, shelf, name);
  await service.serial.run(`definitions ${tenant}`, async (fence) => {
    const latest = await shelf.revisions.latest(app.store, { tenant, name });
    if (seen !== undefined && seen !== (latest?.content ? latest.revision : 0)) throw changedMeanwhile(name);
    if (!content && !latest?.content) throw notFound(`stored ${shelf.entry}`, name);
    const text = content && JSON.stringify(content);
    if (JSON.stringify(latest?.content) === text) return;
    if (!latest) refuseSecrets(app, "name", name);
    if (!latest?.content) await requireRoom(service, caller, shelf);
    const revision = (latest?.revision ?? 0) + 1;
    await check?.(revision);
    const kind = `${shelf.entry}_${content ? "written" : "removed"}` as const;
    await recordBefore(app, { kind, tenant, name, details: { revision, sha256: text && sha256(text) } });
    const added = { tenant, name, revision, author, content, created_at: new Date().toISOString() };
    await app.store.transaction().execute(async (transaction) => {
      await passFence(transaction, fence);
      if (!(await shelf.revisions.add(transaction, added))) throw changedMeanwhile(name);
      await alongside?.(transaction, name);
    });
  });
}

async function requireWritable<Content>(
  service: Service,
  caller: Caller,
  shelf: Shelf<Content>,
  name: string,
) {
  const { noun } = shelf;
  requirePermission(caller, "edit");
  if (service.settings.lock_definitions) {
    throw new Problem(
      "locked",
      "The server has lock_definitions.",
      `Ask the operator for the ${noun} as a file.`,
    );
  }
  if (await shelf.hasFile(service, caller, name)) {
    throw new Problem(
      "conflict",
      `The ${noun} ${name} is the operator's, from a file.`,
      "Choose another name.",
    );
  }
}

function changedMeanwhile(name: string): Problem {
  return new Problem(
    "conflict",
    `The definition of ${name} has changed since that revision.`,
    "Read it again.",
  );
}

async function requireRoom<Content>({ app }: Service, { tenant }: Caller, shelf: Shelf<Content>) {
  if ((await shelf.revisions.names(app.store, tenant)).length < LIMITS.definitions) return;
  throw new Problem("conflict", `The project has ${LIMITS.definitions} ${shelf.entry}s.`, "Remove some.");
}

export const UNSTORED = { revision: null, author: null, created_at: null, updated_at: null };

/** The latest revision with its author and times, unless it is a removal. */
export async function readStored<Content>(
  { app }: Service,
  { tenant }: Caller,
  { revisions }: Shelf<Content>,
  name: string,
) {
  const latest = await revisions.latest(app.store, { tenant, name });
  if (!latest?.content) return undefined;
  const { content, revision, author, created_at: updated_at } = latest;
  const created_at = (await revisions.firstWritten(app.store, { tenant, name })) ?? updated_at;
  return { ...content, revision, author, created_at, updated_at };
}
