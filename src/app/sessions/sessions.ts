import { setTimeout as sleep } from "node:timers/promises";
import { PaddockError } from "../../base/errors.ts";
import { sessionUsage } from "../../budget/report.ts";
import { readEvents } from "../../events/read-events.ts";
import type { SessionEvent, Usage } from "../../events/schema.ts";
import { currentStatus, findSession, requestCancel, type SessionRecord } from "../../sessions/records.ts";
import { findProject } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { countStaged } from "../review/staged-files.ts";
import { chargeCrashedCalls } from "./usage.ts";

export interface SessionSummary extends Omit<SessionRecord, "cancel_requested" | "setup"> {
  usage: Usage;
  /** Null while a turn is running, or was killed and has not been collected, or if the stage is damaged. */
  staged_files: number | null;
}

/** How long a process may take to heed a cancellation. */
export const STOP_WAIT_MS = 15_000;

async function summarise(app: App, record: SessionRecord): Promise<SessionSummary> {
  const usage = await sessionUsage(app.store, record.id);
  const { cancel_requested: _, setup: _setup, ...shown } = record;
  const staged_files = await countStaged(app, record);
  return { ...shown, status: await currentStatus(app.store, record), usage, staged_files };
}

export interface SessionFilter {
  all: boolean;
  limit: number;
  /** Only the sessions of this run's steps, or of this session's child agents, which are otherwise left out. */
  run?: string;
}

/** The latest sessions, newest first: this project's, or with `all` every project's. */
export async function listSessions(app: App, { all, limit, run }: SessionFilter) {
  // On a full disk the list is still needed, to find what to discard.
  await chargeCrashedCalls(app).catch(() => {});
  const latest = app.store.selectFrom("sessions").selectAll().orderBy("updated_at", "desc").limit(limit);
  const ofNoRun = latest.where("parent", "is", null);
  const own = () => (all ? ofNoRun : ofNoRun.where("project", "=", findProject(app.host).root));
  const parent = run === undefined ? undefined : (await findSession(app.store, run)).id;
  const records = await (parent ? latest.where("parent", "=", parent) : own()).execute();
  return Promise.all(records.map((record) => summarise(app, record)));
}

export async function openSession(
  app: App,
  id: string,
): Promise<{ summary: SessionSummary; events: AsyncIterable<SessionEvent> }> {
  const record = await findSession(app.store, id);
  return { summary: await summarise(app, record), events: readEvents(app.store, record.id) };
}

/** Asks the session's process to stop, and waits until it has. Its staged work is kept. */
export async function killSession(
  app: App,
  idOrPrefix: string,
  signal: AbortSignal,
): Promise<{ id: string; status: string; stopped: boolean }> {
  const { id, kind } = await findSession(app.store, idOrPrefix);
  const isAtWork = (status: string) => status === "running" || (status === "queued" && kind === "agent");
  const statusNow = async () => currentStatus(app.store, await findSession(app.store, id));
  let status = await statusNow();
  if (!isAtWork(status)) return { id, status, stopped: false };
  await requestCancel(app.store, id);
  for (const deadline = Date.now() + STOP_WAIT_MS; isAtWork(status); status = await statusNow()) {
    if (Date.now() > deadline || signal.aborted) {
      const remedy = "If its process is suspended, resume or kill it; the staged work survives either.";
      throw new PaddockError("failed", `Session ${id} was asked to stop, and has not yet.`, remedy);
    }
    await sleep(50);
  }
  return { id, status, stopped: true };
}
