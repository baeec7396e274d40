import type { Asking } from "../approvals/asking.ts";
import type { PaddockError } from "../base/errors.ts";
import type { Account } from "../budget/account.ts";
import type { EventListener } from "../events/event-log.ts";
import { failureFields } from "../events/failure.ts";
import { redactRecord } from "../events/redact.ts";
import type { EventOf, WorkspaceMode } from "../events/schema.ts";
import type { Place } from "../gate/accounts.ts";
import type { Gate } from "../gate/gate.ts";
import type { ToolHooks } from "../gate/hooks.ts";
import type { Credential } from "../gateway/credentials/keyring.ts";
import type { Publication } from "../gateway/network.ts";
import type { Recorder } from "../models/recording.ts";
import type { Policy } from "../policy/policy.ts";
import type { TurnParts } from "../runtimes/turn-parts.ts";
import type { Backend } from "../sandbox/backend.ts";
import type { HostView } from "../sandbox/view/view.ts";
import type { Survey } from "../workspace/survey.ts";
import type { Berth } from "./berth.ts";
import { watchForCancel } from "./cancel-watch.ts";
import type { Launch, Placement } from "./placement.ts";
import type { Session } from "./session.ts";
import { storePatiently } from "./session-files.ts";
import { Stint } from "./stint.ts";

export interface TurnSetup {
  session: Session;
  policy: Policy;
  /** A lone command has none. */
  agent?: { name: string; tools?: readonly string[] };
  /** What its model calls draw on, beside its session and the day. */
  accounts?: readonly Account[];
  /** The project that its spending counts for, where it works in a copy of that. */
  chargedTo?: Place;
  asking: Asking;
  backend: Backend;
  survey: Survey;
  view: HostView;
  publish: readonly Publication[];
  credentials: readonly Credential[];
  /** From the agent file and `--env`. */
  env: Record<string, string>;
  /** On the host. If it is not in the project, commands start at the root. */
  cwd: string;
  mode: WorkspaceMode;
  placement: Placement;
  /** Keeps the sandbox for the session's next turn. */
  berth?: Berth;
  /** For a child agent: those of the agents above it. */
  toolHooks?: readonly ToolHooks[];
  /** Keeps the replies of Paddock's own loop, a child agent's too. */
  recorder?: Recorder;
  /** Hears of the calls and questions of its child agents, which their own logs keep. */
  onChildEvent?: EventListener;
  /** Stops the turn. Its reason, if a `PaddockError`, is what the turn ends with. */
  signal: AbortSignal;
  timeLimit?: { seconds: number; error: PaddockError };
}

export interface TurnContext extends TurnParts {
  /** Builds the turn's sandbox. The activity must have ended or frozen every process in it by the time that it returns. */
  launch: Launch;
  berth: Berth | undefined;
  setup: TurnSetup;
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

/** Runs an agent's turn or a lone command. However it ends, the work is collected and a result is logged. */
export async function runTurn(setup: TurnSetup, activity: Activity): Promise<TurnEnd> {
  const { session } = setup;
  const { log } = session;
  const stint = new Stint(setup);
  const { gate, signal } = stint.context;
  const stopWatching = watchForCancel(session.store, session.id, (actor) =>
    stint.cancel(actor ? `Cancelled by ${actor}.` : "Stopped by `paddock sessions kill`."),
  );
  const answer = (await stint.work((context) => activity.perform(context))) ?? { text: "", outputs: {} };
  await stint.attempt(() => storePatiently(session, signal));
  if (!stint.error) await stint.attempt(async () => activity.conclude?.(signal));
  stint.dispose();
  stopWatching();
  await stint.attempt(() =>
    gate.questions.end(stint.error ? failureFields(stint.error).status : "completed"),
  );
  await stint.attempt(() => log.flush());

  const { error } = stint;
  const result = redactRecord(log.redactor, resultOf(session.id, answer, gate, error));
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
