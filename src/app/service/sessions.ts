import { setImmediate as nextTurn } from "node:timers/promises";
import { type Caller, requirePermission } from "../../access/roles.ts";
import { newId } from "../../base/ids.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { privateFolder, removeTree } from "../../base/state-files.ts";
import { currentStatus, runOf, type SessionRecord, sessionExists } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { redactSetup, type SessionSetup, setupSchema, type TurnTerms } from "../../sessions/turn-terms.ts";
import { behindFence } from "../../store/fence.ts";
import type { Alongside } from "../../store/store.ts";
import { hasEnded, readRun } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";
import { holding } from "../review/choose-work.ts";
import { removeSession } from "../sessions/remove-session.ts";
import type { Service } from "./service.ts";
import { busy } from "./turn-errors.ts";
import { chooseWorkspace, managedFolder } from "./workspaces.ts";

const REMOVALS_REMEMBERED = 1000;

/** A session that was made through the API or the SDK. */
export interface ApiSession extends Omit<SessionRecord, "tenant" | "setup"> {
  tenant: string;
  setup: SessionSetup;
}

export interface SessionRequest {
  terms?: TurnTerms;
  workspace?: string;
  /** In place of a workspace. It never comes from a request. */
  folder?: string;
  /** It gets an empty folder of its own, even if the project has a default workspace. */
  isScratch?: boolean;
  metadata?: SessionSetup["metadata"];
}

/** A session that is settled, and not yet stored. */
export type Draft = Pick<ApiSession, "id" | "project" | "tenant" | "setup">;

export function toApiSession(record: SessionRecord): ApiSession {
  return { ...record, tenant: record.tenant ?? "", setup: setupSchema.parse(JSON.parse(record.setup ?? "")) };
}

/** The one way from an id in a request to a session: by the whole id, and only within the caller's project. */
export async function getSession(
  { app }: Service,
  { tenant }: Pick<Caller, "tenant">,
  id: string,
): Promise<ApiSession> {
  const query = app.store
    .selectFrom("sessions")
    .selectAll()
    .where("id", "=", id)
    .where("tenant", "=", tenant);
  const record = await query.executeTakeFirst();
  if (!record) throw notFound("session", id);
  return toApiSession(record);
}

/** A session that takes turns. */
export async function getConversation(service: Service, caller: Pick<Caller, "tenant">, id: string) {
  const session = await getSession(service, caller, id);
  if (session.kind === "child")
    throw ofChild(session, "Its turns are started and cancelled through its parent.");
  if (session.kind === "sandbox") {
    throw new Problem(
      "conflict",
      `Session ${id} is a sandbox's, and takes no turns.`,
      `Use /api/sandboxes/${id}.`,
    );
  }
  const run = runOf(session);
  if (run === undefined) return session;
  throw new Problem(
    "conflict",
    `Session ${id} belongs to a workflow's run, and takes no turns.`,
    `Use /api/runs/${run}.`,
  );
}

function ofChild({ id, parent }: ApiSession, remedy: string): Problem {
  return new Problem("conflict", `Session ${id} is that of a child agent of session ${parent}.`, remedy);
}

/** Lends `use` a draft with its workspace in place. Unless that stores it, nothing is left. */
export async function withDraft<T>(
  service: Service,
  caller: Caller,
  { terms = {}, workspace, folder, isScratch, metadata = {} }: SessionRequest,
  use: (draft: Draft) => Promise<T>,
): Promise<T> {
  const id = newId();
  const given = isScratch ? managedFolder(service.app.host, id) : folder;
  const { name, root } = given
    ? { name: null, root: given }
    : await chooseWorkspace(service, caller, workspace, id);
  const isOwn = name === null && !folder;
  const setup = redactSetup(service.app.redactor, {
    terms,
    workspace: name,
    metadata,
    created_by: caller.actor,
  });
  if (isOwn) privateFolder(root);
  try {
    return await use({ id, project: root, tenant: caller.tenant, setup });
  } finally {
    if (isOwn && !(await sessionExists(service.app.store, id))) removeTree(root);
  }
}

export function storeDraft(app: App, draft: Draft, alongside?: Alongside<Session>): Promise<Session> {
  const setup = JSON.stringify(draft.setup);
  return Session.create(app, { ...draft, kind: "agent", title: "", status: "new", setup }, alongside);
}

/** Reads and writes in the session's order, since each turn changes the terms too. */
export async function changeSetup(
  service: Service,
  caller: Caller,
  id: string,
  change: (session: ApiSession) => Promise<SessionSetup>,
) {
  const { store, redactor } = service.app;
  await service.serial.run(id, async (fence) => {
    const changed = JSON.stringify(
      redactSetup(redactor, await change(await getSession(service, caller, id))),
    );
    const fenced = fence ? behindFence(store, fence) : store;
    await fenced.updateTable("sessions").set({ setup: changed }).where("id", "=", id).execute();
  });
  return getSession(service, caller, id);
}

/** For all that needs a session between its turns. It is refused while a turn runs. */
export function betweenTurns<T>(
  service: Service,
  caller: Caller,
  id: string,
  use: (session: ApiSession) => Promise<T>,
) {
  return service.serial.run(id, async () => {
    const session = await getSession(service, caller, id);
    await service.runner.requireIdle(id);
    // Nobody holds a session whose turn awaits a worker.
    if (session.kind === "agent" && session.status === "queued") throw busy(id);
    await requireRunAtRest(service, session);
    try {
      return await use(session);
    } finally {
      service.feed.wake(id);
    }
  });
}

async function requireRunAtRest({ app: { store } }: Service, session: ApiSession): Promise<void> {
  const id = runOf(session);
  const run = id === undefined ? undefined : await readRun(store, id);
  if (!run || (await currentStatus(store, run)) !== "running") return;
  throw new Problem("busy", `Run ${id} is working.`, "Wait until it waits or ends, or cancel it.");
}

export async function deleteSession(service: Service, caller: Caller, id: string): Promise<void> {
  const app = service.appFor(caller);
  const found = await getSession(service, caller, id);
  const { setup, parent } = found;
  // Its staged work goes too, which only an editor may discard.
  if (setup.created_by !== caller.actor) requirePermission(caller, "removeAny");
  if (found.kind === "child") throw ofChild(found, "Remove its parent.");
  if (parent) throw new Problem("conflict", `Session ${id} is a step of run ${parent}.`, "Remove the run.");
  await betweenTurns(service, caller, id, () =>
    aroundRemoval(service, id, () =>
      holding(app, id, async (session) => {
        await removeBeneath(service, app, id);
        await removeSession(app, session);
      }),
    ),
  );
}

/** A held session's steps and child agents. A run that is open may yet have to compensate. */
async function removeBeneath(service: Service, app: App, id: string): Promise<void> {
  const run = await readRun(app.store, id);
  if (run && !hasEnded(run)) throw new Problem("conflict", `Run ${id} is ${run.status}.`, "Cancel it first.");
  for (const step of await app.store.selectFrom("sessions").select("id").where("parent", "=", id).execute()) {
    await removeBeneath(service, app, step.id);
    await aroundRemoval(service, step.id, () =>
      holding(app, step.id, (session) => removeSession(app, session)),
    );
    await nextTurn();
  }
}

/** Lets go of all that the service has of a session, around a step that may remove it. Call it in serial order. */
export async function aroundRemoval<T>(service: Service, id: string, step: () => Promise<T>): Promise<T> {
  const { app, pool, feed, justRemoved } = service;
  const row = app.store.selectFrom("sessions").select(["tenant", "created_at"]).where("id", "=", id);
  const before = await row.executeTakeFirst();
  await pool.evict(id);
  const outcome = await step();
  if (!before || (await row.executeTakeFirst())) return outcome;
  justRemoved.set(`${before.tenant} ${id}`, before.created_at);
  const [oldest] = justRemoved.keys();
  if (oldest !== undefined && justRemoved.size > REMOVALS_REMEMBERED) justRemoved.delete(oldest);
  feed.close(id, notFound("session", id));
  return outcome;
}
