import { join } from "node:path";
import type { Asking } from "../approvals/asking.ts";
import { explain, PaddockError } from "../base/errors.ts";
import { beneath } from "../base/paths.ts";
import type { Account } from "../budget/account.ts";
import { failureFields } from "../events/failure.ts";
import { redactRecord } from "../events/redact.ts";
import type { EventOf, WorkspaceMode } from "../events/schema.ts";
import { Gate } from "../gate/gate.ts";
import { Network, type Publication } from "../gateway/network.ts";
import type { Policy } from "../policy/policy.ts";
import type { TurnParts } from "../runtimes/turn-parts.ts";
import type { Backend } from "../sandbox/backend.ts";
import type { HostView } from "../sandbox/view/view.ts";
import type { Survey } from "../workspace/survey.ts";
import type { Berth } from "./berth.ts";
import { watchForCancel } from "./cancel-watch.ts";
import type { Launch, Placement } from "./placement.ts";
import type { Session } from "./session.ts";
import { WorkClock } from "./work-clock.ts";

export interface TurnSetup {
  session: Session;
  policy: Policy;
  /** A lone command has none. */
  agent?: { name: string; tools?: readonly string[] };
  /** What its model calls draw on, beside its session and the day. */
  accounts?: readonly Account[];
  asking: Asking;
  backend: Backend;
  survey: Survey;
  view: HostView;
  publish: readonly Publication[];
  /** From the agent file and `--env`. */
  env: Record<string, string>;
  /** On the host. If it is not in the project, commands start at the root. */
  cwd: string;
  mode: WorkspaceMode;
  placement: Placement;
  /** Keeps the sandbox for the session's next turn. */
  berth?: Berth;
  /** Stops the turn. Its reason, if a `PaddockError`, is what the turn ends with. */
  signal: AbortSignal;
  timeLimit?: { seconds: number; error: PaddockError };
}

export interface TurnContext extends TurnParts {
  /** Builds the turn's sandbox. The activity must have ended or frozen every process in it by the time that it returns. */
  launch: Launch;
  berth: Berth | undefined;
}

export interface Activity {
  perform(context: TurnContext): Promise<Pick<EventOf<"result">, "text" | "outputs">>;
  /** Runs after a completed turn's work has been collected, and may still fail it. */
  conclude?(signal: AbortSignal): Promise<void>;
}

export interface TurnEnd {
  result: EventOf<"result">;
  error: PaddockError | undefined;
}

function cancelled(message: string): PaddockError {
  return new PaddockError("cancelled", message, "What was done so far is kept.");
}

/** Runs an agent's turn or a lone command. However it ends, the work is collected and a result is logged. */
export async function runTurn(setup: TurnSetup, activity: Activity): Promise<TurnEnd> {
  const { session, placement } = setup;
  const { log } = session;
  const stop = stopConditions(setup);
  const context = contextOf(setup, stop.signal, stop.clock);
  const { questions } = context.gate;
  let answer: Awaited<ReturnType<Activity["perform"]>> = { text: "", outputs: {} };
  let error: PaddockError | undefined;
  const attempt = async (step: () => Promise<unknown>) => {
    try {
      await step();
    } catch (thrown) {
      const failure = explain(thrown);
      if (!error) error = failure;
      else if (failure.remedy !== error.remedy) {
        log.warn(`${failure.message} ${failure.remedy}`);
      }
    }
  };

  await attempt(async () => {
    stop.signal.throwIfAborted();
    answer = await activity.perform(context);
  });
  stop.clock.stop();
  await questions.stop();
  await attempt(() => context.network.close());
  // A background job may have raised a question while the model gave its answer.
  error ??= questions.waiting;
  await attempt(() => placement.close());
  if (!error) await attempt(async () => activity.conclude?.(stop.signal));
  stop.dispose();
  await attempt(() => questions.end(error ? failureFields(error).status : "completed"));
  await attempt(() => log.flush());

  const result = redactRecord(log.redactor, resultOf(session.id, answer, context.gate, error));
  log.append(result);
  // The result has been shown. If it cannot be stored, the session reads as interrupted, which is safe.
  await log
    .flush()
    .then(() => session.setStatus(result.outputs.exit_code ? "failed" : result.status))
    .catch(() => {});
  return { result, error };
}

function resultOf(
  id: string,
  answer: Pick<EventOf<"result">, "text" | "outputs">,
  gate: Gate,
  error?: PaddockError,
) {
  const result: EventOf<"result"> = { type: "result", id, status: "completed", ...answer, usage: gate.usage };
  if (!error) return result;
  const approvals = error.kind === "waiting" ? gate.questions.open : undefined;
  return { ...result, ...failureFields(error), approvals };
}

function contextOf(setup: TurnSetup, signal: AbortSignal, clock: WorkClock): TurnContext {
  const { policy, agent, asking, survey, backend, placement, view, mode } = setup;
  const cwd = join(placement.path, beneath(survey.project.root, setup.cwd) ?? "");
  const workspace = {
    path: placement.path,
    cwd,
    mode,
    sandboxed: backend.strength !== "none",
    rules: survey.scan.rules,
  };
  const { log, audit, store } = setup.session;
  const env = { ...view.env, ...setup.env };
  const gate = new Gate({
    terms: { policy, agentTools: agent?.tools, workspace },
    spender: { project: survey.project, agent: agent?.name ?? "", accounts: setup.accounts },
    asking,
    store,
    log,
    audit,
    signal,
    idle: (waiting) => clock.idle(waiting),
  });
  return {
    gate,
    policy,
    network: new Network({ host: survey.host, policy, gate, log, publish: setup.publish, signal }),
    log,
    workspace,
    signal,
    berth: setup.berth,
    launch: (start) =>
      placement.open(({ mounts, setup }) =>
        start(backend, { mounts: [...view.mounts, ...mounts], cwd, env }, setup),
      ),
  };
}

/** One signal for the three ways to stop: the caller, `sessions kill`, and the clock. */
function stopConditions({ session, signal, timeLimit }: TurnSetup) {
  const controller = new AbortController();
  const onAbort = () =>
    controller.abort(signal.reason instanceof PaddockError ? signal.reason : cancelled("Cancelled."));
  if (signal.aborted) onAbort();
  signal.addEventListener("abort", onAbort);
  const stopWatching = watchForCancel(session.store, session.id, () =>
    controller.abort(cancelled("Stopped by `paddock sessions kill`.")),
  );
  return {
    signal: controller.signal,
    clock: new WorkClock(timeLimit && timeLimit.seconds * 1000, () => controller.abort(timeLimit?.error)),
    dispose() {
      signal.removeEventListener("abort", onAbort);
      stopWatching();
    },
  };
}
