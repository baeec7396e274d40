import { setImmediate as nextTurn } from "node:timers/promises";
import { selectOpen } from "../../approvals/records.ts";
import { errorText } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { isLocked } from "../../store/locks.ts";
import type { Store } from "../../store/store.ts";
import { OPEN_STATUSES, selectRuns } from "../../workflows/embedded/records.ts";
import { projectAt } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { readNote } from "../bucket/copy.ts";
import { storedStage } from "../review/staged-files.ts";
import { removeSession } from "../sessions/remove-session.ts";
import { hasIgnoredOutput } from "./ignored-output.ts";
import type { Pruning } from "./pruning.ts";

/** Why a session that is old enough stays. For a run, it may be that of a step that keeps them all. */
export interface Kept {
  id: string;
  reason: "running" | "open_run" | "open_question" | "staged_work" | "ignored_files" | "failed";
  error?: string;
}

interface Candidate {
  id: string;
  project: string;
}

type Fate = "removed" | "not_old" | (Omit<Kept, "id"> & Partial<Kept>);

/** Removes the sessions in which nothing has happened since `before`. One that fails does not stop the rest. */
export async function pruneSessions(app: App, before: string, pruning: Pruning) {
  const removed: string[] = [];
  const kept: Kept[] = [];
  for await (const candidate of candidates(app.store, before)) {
    await nextTurn();
    if (pruning.signal.aborted) break;
    const { id } = candidate;
    const fate = await pruneInOrder(app, candidate, before, pruning);
    if (fate === "removed") removed.push(id);
    else if (fate !== "not_old") kept.push({ id, ...fate });
  }
  return { removed, kept };
}

function pruneInOrder(app: App, candidate: Candidate, before: string, pruning: Pruning): Promise<Fate> {
  const { inOrder = (_id, step) => step() } = pruning;
  return inOrder(candidate.id, () => pruneOne(app, candidate, before, pruning)).catch(failure);
}

function failure(thrown: unknown): Fate {
  return { reason: "failed", error: errorText(thrown) };
}

function oldSessions(store: Store, before: string) {
  return store.selectFrom("sessions").select(["id", "project"]).where("updated_at", "<", before);
}

async function* candidates(store: Store, before: string): AsyncGenerator<Candidate> {
  for (let last: string | undefined = ""; last !== undefined; ) {
    const next = oldSessions(store, before).where("parent", "is", null).where("id", ">", last).orderBy("id");
    const page: Candidate[] = await next.limit(LIMITS.pruneRows).execute();
    yield* page;
    last = page.at(-1)?.id;
  }
}

async function pruneOne(app: App, candidate: Candidate, before: string, pruning: Pruning): Promise<Fate> {
  if (await isLocked(app.store, sessionLockName(candidate.id))) return { reason: "running" };
  const foreseen = await fateOf(app, candidate, before, pruning);
  if (foreseen !== "removed") return foreseen;
  const ofSteps = await pruneSteps(app, candidate.id, before, { ...pruning, dryRun: true });
  if (ofSteps !== "removed" || pruning.dryRun) return ofSteps;
  const session = await Session.hold(app, candidate.id);
  try {
    // Another process may have used it before it was held.
    const own = await fateOf(app, candidate, before, pruning);
    const fate = own === "removed" ? await pruneSteps(app, candidate.id, before, pruning) : own;
    if (fate === "removed") await removeSession(app, session, `idle since before ${before}`);
    return fate;
  } finally {
    await session.release();
  }
}

/** A session goes with those of its steps and child agents: it sums their usage, and they are found only through it. */
async function pruneSteps(app: App, runId: string, before: string, pruning: Pruning): Promise<Fate> {
  const steps = app.store.selectFrom("sessions").select(["id", "project"]).where("parent", "=", runId);
  for (const step of await steps.execute()) {
    await nextTurn();
    if (pruning.signal.aborted) return "not_old";
    const fate = await pruneInOrder(app, step, before, pruning);
    if (fate !== "removed") return fate === "not_old" ? fate : { id: step.id, ...fate };
  }
  return "removed";
}

/** A run may wait for longer than anything is kept. */
async function isOpenRun(store: Store, id: string): Promise<boolean> {
  const run = selectRuns(store).where("runs.id", "=", id);
  return (await run.where("status", "in", OPEN_STATUSES).executeTakeFirst()) !== undefined;
}

async function fateOf(app: App, { id, project }: Candidate, before: string, pruning: Pruning): Promise<Fate> {
  const { store, host } = app;
  if (!(await oldSessions(store, before).where("id", "=", id).executeTakeFirst())) return "not_old";
  // An apply or an undo is in the log, and does not change the session's row.
  const events = store.selectFrom("events").select("at").where("session_id", "=", id);
  const latest = await events.orderBy("seq", "desc").limit(1).executeTakeFirst();
  if (latest && latest.at >= before) return "not_old";

  const question = await selectOpen(store).select("id").where("session_id", "=", id).executeTakeFirst();
  if (question) return { reason: "open_question" };
  if (await isOpenRun(store, id)) return { reason: "open_run" };
  if (pruning.discardStaged) return "removed";
  const stored = await storedStage(app, id);
  if (stored?.staged_files) return { reason: "staged_work" };
  if (stored?.has_ignored) return { reason: "ignored_files" };
  // The home that had the session last may have work that was never stored. Any other has only an old copy.
  if (stored?.generation && stored.claim !== readNote(host, id, "stage")?.claim) return "removed";
  const stage = new Stage(projectAt(host, project), id);
  const state = stage.read();
  if (stage.hasOpenTurn || state.changes.length > 0) return { reason: "staged_work" };
  return hasIgnoredOutput(state) ? { reason: "ignored_files" } : "removed";
}
