import { errorText, explain, type PaddockError } from "../../base/errors.ts";
import { whileReachable } from "../../bucket/patience.ts";
import { Session } from "../../sessions/session.ts";
import { workspaceIdOf } from "../../store/project-names.ts";
import { hasEnded, type RunRecord, readRun, toRun } from "../../workflows/embedded/records.ts";
import { requirePresent } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import type { RunContext } from "../workflows/context.ts";
import { storeEnding } from "../workflows/ending.ts";
import { type ResumeOptions, resumeHeld } from "../workflows/resume.ts";
import { loadStepAgent } from "../workflows/steps/run-files.ts";
import { findAgent } from "./agents.ts";
import { observeRun } from "./observers.ts";
import type { Service } from "./service.ts";
import { toApiSession } from "./sessions.ts";
import { unlessBusy } from "./turn-errors.ts";
import { requireTrustUnderLock } from "./workflow-files.ts";
import { requireAllowedBundle } from "./workflow-limits.ts";
import { requireWorkspace } from "./workspaces.ts";

/** A longer wait is left to the store. The next sweep would see its end no sooner than this. */
const LINGER_MS = 1000;
/** Coming back costs a replay, so a long journal stays for longer. Replays then take a small share of the time. */
const LINGER_MS_PER_EVENT = 1;
/** Followers read from the store, and are woken this often at most, so that steps go on sharing their commits. */
const SHOW_MS = 25;

type Leaving = Pick<ResumeOptions, "signal" | "draining" | "ifStopped">;

/** Works on a run for as long as it has something to do, if it is still due and free. Says whether it now waits. */
export async function attend(service: Service, id: string, leaving: Leaving): Promise<boolean> {
  const { supervisor, feed } = service;
  const readDue = async () => {
    const row = await supervisor.selectDue().where("runs.id", "=", id).executeTakeFirst();
    return row && toRun(row);
  };
  const seen = await readDue();
  if (!seen) return false;
  let failure: PaddockError | undefined;
  let session: Session | undefined;
  try {
    const app = await appOfRun(service, seen);
    session = await Session.hold(app, id).catch(unlessBusy);
    // Its last holder may have finished it, paused it or taken it out of the sandbox.
    const run = session && (await readDue());
    if (!session || !run) return false;
    failure = await work(service, app, session, run, leaving);
  } catch (error) {
    failure = explain(error);
  } finally {
    if (failure) await stall(service, seen, failure, session);
    await session?.release();
    feed.wake(id);
  }
  if (failure) return false;
  supervisor.setbacks.delete(id);
  const left = await readRun(service.app.store, id);
  if (!left || hasEnded(left)) supervisor.forget(id);
  return left?.status === "waiting";
}

/** A config that is broken just now must not keep a run from being cancelled. */
function appOfRun(
  service: Service,
  { terms: { actor }, project, cancel_requested }: RunRecord,
): Promise<App> {
  return service.appForTurn({ actor }, project).catch((error) => {
    if (!cancel_requested) throw error;
    return service.appFor({ actor });
  });
}

/** Gives the fault that ended the shift, if one did. */
async function work(service: Service, app: App, session: Session, run: RunRecord, leaving: Leaving) {
  const { id, log } = session;
  const watch = observeRun(service, run, log.redactor);
  let timer: NodeJS.Timeout | undefined;
  const wake = () => service.feed.wake(id);
  const show = () => {
    timer = undefined;
    log.flush().then(wake, wake);
  };
  const unsubscribe = log.subscribe(() => {
    timer ??= setTimeout(show, SHOW_MS);
  });
  let status = "running";
  try {
    const { error } = await resumeHeld(app, session, {
      ...servedOptions(service, run),
      ...leaving,
      lingerMs: LINGER_MS + log.lastSeq * LINGER_MS_PER_EVENT,
      decide: await service.supervisor.findDecider(),
      onEvent: watch.see,
      isRefusalKnown: run.stalled !== null || service.supervisor.setbacks.has(id),
    });
    status = (await readRun(app.store, id))?.status ?? status;
    if (status !== "running") return undefined;
    if (!leaving.draining?.aborted) return error ?? explain(new Error("its end could not be stored"));
    // It has made way, and would otherwise read as having lost its process.
    if (!service.closing.aborted) await storeEnding(session.store, id, { status: "queued" });
    return undefined;
  } finally {
    unsubscribe();
    clearTimeout(timer);
    watch.end(status);
  }
}

/** How a service resumes a run: always in the sandbox, and with the agents of whoever started it. */
export function servedOptions(service: Service, run: RunRecord) {
  const { tenant } = run;
  return {
    sandbox: true,
    lingerMs: LINGER_MS,
    findAgent: (name: string) =>
      tenant === null
        ? loadStepAgent(service.app.host, run.project, name)
        : findAgent(service, { tenant, folder: folderOfFile(service, run) }, name),
    async admit({ project, bundle }: RunContext) {
      if (tenant === null) return requirePresent(project);
      // A run that stalls is tried again, and meanwhile can be cancelled.
      await whileReachable(service.app.bucket, () => requireWorkspace(service, toApiSession(run)));
      await requireAllowedBundle(service, { tenant }, bundle);
      requireTrustUnderLock(service, bundle);
    },
  };
}

/** Where the run's workflow is, if that is a file of the operator's. This server may have been started elsewhere. */
function folderOfFile({ app }: Service, run: RunRecord): string | undefined {
  const isInWorkspace = toApiSession(run).setup.workspace !== null;
  return isInWorkspace || workspaceIdOf(app.host, run.project) === run.id ? undefined : run.project;
}

/** Keeps the reason for the run's status. It is told only when it is new, to this process and to the store. */
async function stall(service: Service, run: RunRecord, error: PaddockError, session: Session | undefined) {
  const { supervisor, app } = service;
  const reason = app.redactor.value({ message: error.message, remedy: error.remedy });
  const stalled = JSON.stringify(reason);
  const isNew = run.stalled !== stalled && supervisor.setbacks.get(run.id)?.message !== reason.message;
  supervisor.setBack(run.id, run.cancel_requested === 1, reason);
  if (isNew) {
    const warning = `Run ${run.id} cannot go on, and will be tried again. ${errorText(error)}`;
    app.warn(warning);
    session?.log.warn(warning);
  }
  // One that has lost the run must not mark it for its new holder.
  const keeping = (session ?? app).store
    .updateTable("runs")
    .set({ stalled })
    .where("id", "=", run.id)
    .execute();
  // The fault may be the store's own.
  await Promise.allSettled([keeping, session?.log.flush()]);
}
