import { explain, PaddockError } from "../../base/errors.ts";
import { count, listSome } from "../../base/wording.ts";
import { errorOf } from "../../events/failure.ts";
import { readLast } from "../../events/read-events.ts";
import { redactRecord } from "../../events/redact.ts";
import type { EventOf, SessionEvent } from "../../events/schema.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import { hasEnded, type RunRecord, readInputs } from "../../workflows/embedded/records.ts";
import { Shift, type ShiftEnd, type ShiftOptions, type Waits } from "../../workflows/embedded/shift.ts";
import { keepProgress } from "../../workflows/embedded/stored-progress.ts";
import { isFailure } from "../../workflows/interpreter/outcome.ts";
import { inForce, policyWarnings } from "../policy/in-force.ts";
import { chargeCrashedCalls } from "../sessions/usage.ts";
import { NO_SANDBOX_WARNING } from "../turn/begin-turn.ts";
import { intendedBackend } from "../turn/choose-backend.ts";
import { policyOfRun, type RunContext } from "./context.ts";
import { type Ending, resultOf, setStatus, storeEnding, withdrawQuestions } from "./ending.ts";
import { performerOf } from "./steps/performer.ts";

export interface DriveOptions
  extends Pick<
    ShiftOptions,
    "signal" | "draining" | "lingerMs" | "promptPerson" | "retry" | "withRetry" | "decide"
  > {
  /** What a run that is stopped, or whose store fails, becomes. A server takes up one that is left `running`. */
  ifStopped: "paused" | "running" | "queued";
  /** Runs once a run has completed and its work is collected. A throw fails this command, and not the run. */
  conclude?(): Promise<void>;
}

/** Works on a held run, which has passed `checkRun`, until it ends, can only wait, or is stopped. Logs a result. */
export async function driveRun(context: RunContext, run: RunRecord, options: DriveOptions): Promise<TurnEnd> {
  const { session } = context;
  const { log } = session;
  log.subscribe(context.onEvent);
  await begin(context);
  const progress = await keepProgress(session);
  const performer = performerOf(context);
  let ending: Ending;
  let isAsItWas = false;
  try {
    const facts = { id: run.id, workflow: run.workflow, started_at: run.created_at };
    const start = { bundle: context.bundle, inputs: await readInputs(session.store, run.id), run: facts };
    const policy = () => policyOfRun(context);
    const shift = new Shift({ ...options, session, start, performer, policy, sandboxed: context.sandbox });
    ending = endingOf(await shift.work().finally(() => performer.close()), run.id, options);
  } catch (thrown) {
    const error = explain(thrown);
    // A retry that is refused leaves the run as it was.
    isAsItWas = options.retry === true && error.kind === "usage";
    ending = { status: isAsItWas ? run.status : options.ifStopped, error };
  }
  if (ending.status === "completed") ending.error = await options.conclude?.().then(() => undefined, explain);

  const earlier = isAsItWas ? await readLast(session.store, run.id, "result") : undefined;
  const result = redactRecord(log.redactor, await resultOf(context, ending));
  progress.stop();
  if (context.app.bucket) await log.prepareFor(result);
  // If this cannot be stored, the run reads as interrupted, and a resume comes to the same end.
  await log.batch
    .commit(async (transaction) => {
      if (hasEnded(ending)) await withdrawQuestions(transaction, session);
      log.appendIn(transaction, earlier ? bodyOf(earlier) : result);
      await storeEnding(transaction, run.id, ending);
      await progress.write(transaction);
    })
    .catch(() => {});
  return { result, error: ending.error };
}

function bodyOf({ session_id: _, seq: _seq, at: _at, ...body }: SessionEvent & EventOf<"result">) {
  return body;
}

async function begin(context: RunContext): Promise<void> {
  const { app, session, terms, sandbox, bundle } = context;
  const { id, log } = session;
  const policy = await policyOfRun(context);
  await session.audit.govern(policy.audit, session.project);
  await chargeCrashedCalls(app);
  await log.batch.commit(async (transaction) => {
    const change = {
      terms: JSON.stringify(terms),
      wake_at: null,
      stalled: null,
      sandboxed: sandbox ? undefined : 0,
    };
    await transaction.updateTable("runs").set(change).where("id", "=", id).execute();
    await setStatus(transaction, id, "running");
    log.appendIn(transaction, {
      type: "turn_started",
      prompt: `workflow ${bundle.root.name}`,
      policy_files: terms.policy_files,
      ...inForce(app.host, context.project.root, policy),
      caps: terms.caps,
      cwd: session.project,
      workspace: "staged",
      sandbox: sandbox ? intendedBackend(policy) : "none",
      transcript: true,
    });
  });
  for (const warning of policyWarnings(policy)) log.warn(warning);
  if (!sandbox) log.warn(NO_SANDBOX_WARNING);
}

function endingOf(end: ShiftEnd, id: string, { ifStopped }: DriveOptions): Ending {
  if (end.kind === "waiting") return { status: "waiting", waits: end.waits, error: waitingError(end.waits) };
  if (end.kind === "suspended") {
    const remedy =
      ifStopped === "paused" ? `Carry on with \`paddock workflow resume ${id}\`.` : "A server resumes it.";
    return {
      status: ifStopped,
      error: new PaddockError("cancelled", "The run was stopped before its end.", remedy),
    };
  }
  const { outcome } = end;
  const outputs = outcome.output as Record<string, unknown>;
  if (!isFailure(outcome)) return { status: "completed", outputs };
  return { status: outcome.status, outputs, error: errorOf(outcome) };
}

function waitingError({ approvals, signals, wakeAt }: Waits): PaddockError {
  const awaited = [
    ...(approvals.length > 0 ? [count(approvals.length, "answer")] : []),
    ...(signals.length > 0 ? [`the signal ${listSome(signals)}`] : []),
  ];
  const what = awaited.length > 0 ? `for ${awaited.join(" and ")}` : `until ${wakeAt}`;
  return new PaddockError(
    "waiting",
    `The run is waiting ${what}.`,
    "It goes on when it is resumed after that.",
  );
}
