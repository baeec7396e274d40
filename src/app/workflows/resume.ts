import { asHostFault, explain, PaddockError } from "../../base/errors.ts";
import { errorOf, failureFields } from "../../events/failure.ts";
import { readLast } from "../../events/read-events.ts";
import { redactRecord } from "../../events/redact.ts";
import type { Session } from "../../sessions/session.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import { hasEnded, type RunRecord, type RunTerms, readBundle } from "../../workflows/embedded/records.ts";
import { projectOfSession } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { holding } from "../review/choose-work.ts";
import { recoverProject } from "../review/recovery.ts";
import { recordingRefusal } from "../turn/refusals.ts";
import { abandonRun, cannotCompensate, mayOweCompensation } from "./abandon.ts";
import { checkRun } from "./checks/check.ts";
import type { RunContext } from "./context.ts";
import { type DriveOptions, driveRun } from "./drive.ts";
import { findRun } from "./runs.ts";

export interface ResumeOptions
  extends Omit<DriveOptions, "conclude">,
    Pick<RunContext, "sandbox" | "onEvent"> {
  findAgent(name: string, run: RunRecord): ReturnType<RunContext["findAgent"]>;
  /** Given the run's own, which it may only tighten. */
  tighten?(terms: RunTerms, run: RunRecord): Promise<RunTerms>;
  /** Throws whatever else forbids the run now. Then not even a compensation runs. */
  admit?(context: RunContext): Promise<void>;
  /** An earlier try was refused and recorded, so the trail need not have it again. */
  isRefusalKnown?: boolean;
  conclude?(context: RunContext): Promise<void>;
}

/** Takes a run up, by its whole id. One that has ended gives its result again, unless it is to be retried. */
export function resumeRun(app: App, id: string, options: ResumeOptions): Promise<TurnEnd> {
  return holding(app, id, (session) => resumeHeld(app, session, options));
}

export async function resumeHeld(app: App, session: Session, options: ResumeOptions): Promise<TurnEnd> {
  const run = await findRun(app, session.id);
  const { sandbox, onEvent, conclude } = options;
  // A crash or a full disk may have kept a failure's end from being stored, so the journal decides.
  const mayHaveFailed = hasEnded(run) ? run.status !== "completed" : !run.cancel_requested;
  const retry = options.retry && mayHaveFailed;
  const context: RunContext = {
    app,
    project: projectOfSession(app.host, run),
    session,
    sandbox,
    onEvent,
    bundle: await readBundle(app.store, run.id),
    terms: (await options.tighten?.(run.terms, run)) ?? run.terms,
    findAgent: (name) => options.findAgent(name, run),
  };
  if (hasEnded(run) && !retry) return lastResult(context, run, conclude);
  const driving = { ...options, retry, conclude: conclude && (() => conclude(context)) };
  if (run.cancel_requested && !retry) return endCancelled(context, run, driving);
  const check = async () => {
    if (sandbox && !run.sandboxed) throw needsFlag(run.id);
    await options.admit?.(context);
    await recoverProject(app, context.project);
    await checkRun(context);
  };
  const about = { project: run.project, session: run.id };
  await (options.isRefusalKnown ? check() : recordingRefusal(app, about, check));
  return driveRun(context, run, driving);
}

/** A run that can no longer start must still be able to end. The gate judges each compensation. */
async function endCancelled(
  context: RunContext,
  run: RunRecord,
  options: DriveOptions & Pick<ResumeOptions, "admit">,
): Promise<TurnEnd> {
  try {
    await options.admit?.(context);
    const end = await driveRun(context, run, options);
    const left = await findRun(context.app, run.id);
    const wasStopped = options.signal.aborted || options.draining?.aborted;
    if (hasEnded(left) || left.status === "waiting" || wasStopped) return end;
    throw end.error;
  } catch (cause) {
    // That may pass, or hold only in this process, and must not cost the run its compensation.
    if (!run.skip_compensation) {
      if (asHostFault(cause)) throw cause;
      if (await mayOweCompensation(context)) throw cannotCompensate(run.id, cause);
    }
    // A listener that `driveRun` has added is not added twice.
    context.session.log.subscribe(context.onEvent);
    return abandonRun(context, cause);
  }
}

/** One that completed can still be concluded, and is not blamed for an earlier command's failure to. */
async function lastResult(
  context: RunContext,
  run: RunRecord,
  conclude: ResumeOptions["conclude"],
): Promise<TurnEnd> {
  const { session, onEvent } = context;
  const stored = await readLast(session.store, session.id, "result");
  if (!stored) throw new Error("A run has ended with no result.");
  if (run.status === "completed") {
    session.log.subscribe(onEvent);
    const error = await conclude?.(context).then(() => undefined, explain);
    const ending = error ? failureFields(error) : ({ status: "completed", error: undefined } as const);
    const result = redactRecord(session.log.redactor, { ...stored, ...ending });
    onEvent(result);
    return { result, error };
  }
  onEvent(stored);
  const { status, error } = stored;
  return {
    result: stored,
    error: error && status !== "completed" ? errorOf({ status, error }) : undefined,
  };
}

function needsFlag(id: string): PaddockError {
  return new PaddockError(
    "refused",
    `Run ${id} has run with --no-sandbox, and each resume needs that flag again.`,
    `Run \`paddock workflow resume ${id} --no-sandbox\` on the host, or cancel the run.`,
  );
}
