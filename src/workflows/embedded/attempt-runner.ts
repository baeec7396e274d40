import { explain, PaddockError, tellsOfHostFault } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import type { EventLog } from "../../events/event-log.ts";
import { failureFields } from "../../events/failure.ts";
import type { EventOf } from "../../events/schema.ts";
import { frameQuestion } from "../../gate/frames.ts";
import type { Policy } from "../../policy/policy.ts";
import { LONGEST_WAIT_MS } from "../definition/duration.ts";
import type { Effect, Task, Urgency, Wait } from "../interpreter/engine.ts";
import {
  completed,
  ended,
  type Failure,
  isFailure,
  type Outcome,
  SKIPPED,
  timedOut,
  WITHDRAWN,
} from "../interpreter/outcome.ts";
import type { Journal } from "./journal.ts";
import { longTimeout } from "./long-timeout.ts";
import type { Performer, Questions } from "./performer.ts";
import { humanQuestion, type Question, type RunQuestions, repeatQuestion } from "./questions.ts";
import { admitFrame } from "./step-frame.ts";
import type { KeptInput } from "./step-inputs.ts";
import type { Awaited, WaitingRoom } from "./waiting-room.ts";

export interface AttemptParts {
  log: EventLog;
  journal: Journal;
  room: WaitingRoom;
  questions: RunQuestions;
  performer: Performer;
  /** As it is at this moment. */
  policy(): Promise<Policy>;
}

export type Finish = Outcome & Pick<EventOf<"step_finished">, "signal_number" | "caught">;

type Waiting = EventOf<"step_waiting">;

/** Why a step is stopped, as the error that its signal carries. With no `failure`, a resume takes it up. */
class Stop extends PaddockError {
  constructor(readonly failure?: Failure) {
    const { message, remedy } = failure?.error ?? { message: "The run was interrupted.", remedy: "" };
    super(failure?.status ?? "cancelled", message, remedy);
  }
}

const CHECK_IT = "Check what it did.";
const CAUGHT: Finish = {
  ...ended(
    "cancelled",
    "It was under way when the run was interrupted, and may have had its effect.",
    CHECK_IT,
  ),
  caught: true,
};

/** Later years are spelt with a sign, and would sort before today in the store. */
const LAST_MS = Date.parse("9999-12-31T23:59:59.999Z");

/** Takes one attempt from wherever the journal left it to its outcome. */
export class AttemptRunner {
  readonly #stop = new AbortController();
  #isUnderWay = false;
  #hasTurn = false;
  /** A gentle stop that came while its effect was under way. */
  #deferred: Stop | undefined;

  constructor(
    private readonly parts: AttemptParts,
    private readonly task: Task<Effect | Wait>,
    private mark: EventOf<"step_started"> | Waiting | undefined,
    /** The attempt before it ended as `caught`. */
    private readonly followsCaught: boolean,
    private input: KeptInput | undefined,
  ) {}

  /** What the step was given. Only the attempt's first event carries that, so a second call gives nothing. */
  takeInput(): KeptInput | undefined {
    const { input } = this;
    this.input = undefined;
    return input;
  }

  /** Its effect may have happened, and only a person can say whether it should happen again. */
  get #isInDoubt(): boolean {
    const { mark } = this;
    if (mark?.type === "step_waiting") return mark.reason === "repeat";
    return mark ? !this.task.isRepeatable : this.followsCaught;
  }

  withdraw(urgency: Urgency): void {
    this.#abort(urgency, WITHDRAWN);
  }

  /** Leaves it for a resume. */
  suspend(urgency: Urgency): void {
    if (urgency === "gently" && this.#hasTurn) this.#deferred ??= new Stop();
    else this.#abort(urgency, undefined);
  }

  /** Nothing, if it was suspended. It throws only if the store fails. */
  async run(): Promise<Finish | undefined> {
    const { work } = this.task;
    try {
      if (work.type === "human") return await this.#askHuman(work.message);
      if (work.type === "ui") return await this.#showFrame(work.frame);
      if (work.type === "signal") return await this.#awaitSignal(work.name);
      if (work.type === "delay" || work.type === "date") return await this.#awaitTime(work);
      return await this.#takeEffect({ ...this.task, work });
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      const { mark } = this;
      if (!error.failure) return undefined;
      if (mark?.type === "step_waiting") await this.parts.questions.withdraw(mark.approvals ?? []);
      return this.#isInDoubt ? CAUGHT : error.failure;
    }
  }

  async #awaitTime(work: Extract<Wait, { type: "delay" | "date" }>): Promise<Outcome> {
    const { timeoutMs = Number.POSITIVE_INFINITY } = this.task;
    const now = Date.now();
    const dueMs = work.type === "date" ? work.atMs : now + work.ms;
    const untilMs = Math.min(dueMs, now + timeoutMs);
    const waiting = this.#waitingFor("timer") ?? this.#note("timer", { until: timeOf(untilMs) });
    await this.#wait(waiting);
    const isCutShort = work.type === "date" ? Date.parse(waiting.until ?? "") < dueMs : timeoutMs < work.ms;
    return isCutShort ? timedOut(timeoutMs) : completed(null);
  }

  async #awaitSignal(signal: string): Promise<Finish> {
    const { timeoutMs } = this.task;
    const until = timeoutMs === undefined ? undefined : timeOf(Date.now() + timeoutMs);
    const number = await this.#wait(this.#waitingFor("signal") ?? this.#note("signal", { signal, until }));
    if (number === undefined) return timedOut(timeoutMs ?? 0);
    return { ...completed(await this.parts.room.mailbox.payloadOf(number)), signal_number: number };
  }

  async #askHuman(message: string): Promise<Outcome> {
    const { timeoutMs = LONGEST_WAIT_MS } = this.task;
    const { verdict, reason = "" } = await this.#ask("human", humanQuestion(message), timeoutMs);
    return verdict === "expired"
      ? timedOut(timeoutMs)
      : completed({ approved: verdict !== "denied", reason });
  }

  /** A frame that is waiting has passed the guard already. */
  async #showFrame(value: Json): Promise<Outcome> {
    const { log, policy } = this.parts;
    const { step, timeoutMs = LONGEST_WAIT_MS } = this.task;
    let waiting = this.#waitingFor("human");
    if (!waiting) {
      const frame = await policy().then((rules) => admitFrame(log.redactor.value(value), rules), failureOf);
      if (!("root" in frame)) return frame;
      waiting = await this.#raise("human", frameQuestion(frame, { kind: "step", name: step }), timeoutMs);
    }
    const { verdict, action = null, values = {} } = await this.#answerTo(waiting);
    return verdict === "expired" ? timedOut(timeoutMs) : completed({ action, values });
  }

  async #takeEffect(task: Task<Effect>): Promise<Finish | undefined> {
    const wasCaught = this.mark?.type === "step_started";
    const recovered = wasCaught && (await this.parts.performer.recover(task));
    if (recovered) return recovered;
    if (this.#isInDoubt) {
      const { verdict, skip, reason } = await this.#ask("repeat", repeatQuestion(task.work), LONGEST_WAIT_MS);
      if (skip) return SKIPPED;
      if (verdict === "denied" || verdict === "expired") return notRepeated(reason);
    }
    for (;;) {
      const waiting = this.#waitingFor("approval");
      if (waiting) await this.#wait(waiting);
      this.#stop.signal.throwIfAborted();
      const result = await this.#perform(task);
      if (!result || !("waitingFor" in result)) return result;
      const approvals = result.waitingFor.map(({ id }) => id);
      const expiries = result.waitingFor.map(({ expires_at }) => expires_at);
      this.#note("approval", { approvals, until: expiries.sort().at(-1) });
      if (this.#deferred) this.#stop.abort(this.#deferred);
    }
  }

  async #perform(task: Task<Effect>): Promise<Finish | Questions | undefined> {
    const { log, journal, performer } = this.parts;
    const { step, attempt, kind, timeoutMs } = task;
    const { signal } = this.#stop;
    let cancelTimeout = () => {};
    const takeTurn = () => {
      signal.throwIfAborted();
      this.#hasTurn = true;
    };
    const begin = async (child?: string, graceMs = 0) => {
      await journal.failuresDelivered();
      signal.throwIfAborted();
      this.#isUnderWay = true;
      log.append({ type: "step_started", step, attempt, kind, child, ...this.takeInput() });
      // Only a step that may not be repeated needs that to survive a crash.
      if (!task.isRepeatable) await journal.store();
      if (timeoutMs)
        cancelTimeout = longTimeout(() => this.#abort("now", timedOut(timeoutMs)), timeoutMs + graceMs);
    };
    const result = await performer.perform(task, { signal, takeTurn, begin }).catch(failureOf);
    cancelTimeout();
    const mayHaveHadEffect = this.#isUnderWay && !task.isRepeatable;
    this.#isUnderWay = false;
    this.#hasTurn = false;
    if ("waitingFor" in result || !isFailure(result)) return result;
    if (!signal.aborted) {
      // Like a crash, a fault of the host says nothing of how the effect itself went.
      const isCaught = mayHaveHadEffect && tellsOfHostFault(result.error.message);
      return isCaught ? { ...result, caught: true } : result;
    }
    const { failure } = signal.reason as Stop;
    return failure && { ...failure, output: result.output };
  }

  async #ask(reason: "human" | "repeat", question: Question, lastsMs: number) {
    return this.#answerTo(this.#waitingFor(reason) ?? (await this.#raise(reason, question, lastsMs)));
  }

  async #raise(reason: "human" | "repeat", question: Question, lastsMs: number): Promise<Waiting> {
    this.#stop.signal.throwIfAborted();
    const { id, expires_at } = await this.parts.questions.raise(this.task, question, lastsMs);
    return this.#note(reason, { approvals: [id], until: expires_at });
  }

  async #answerTo(waiting: Waiting) {
    await this.#wait(waiting);
    return this.parts.questions.useAnswer(waiting.approvals?.[0] ?? "");
  }

  #waitingFor(reason: Waiting["reason"]): Waiting | undefined {
    return this.mark?.type === "step_waiting" && this.mark.reason === reason ? this.mark : undefined;
  }

  #note(reason: Waiting["reason"], awaited: Awaited): Waiting {
    const { step, attempt, kind } = this.task;
    this.mark = { type: "step_waiting", step, attempt, kind, reason, ...awaited, ...this.takeInput() };
    this.parts.log.append(this.mark);
    return this.mark;
  }

  async #wait({ until, signal, approvals }: Waiting): Promise<number | undefined> {
    await this.parts.journal.store();
    return this.parts.room.wait({ until, signal, approvals }, this.#stop.signal);
  }

  #abort(urgency: Urgency, failure: Failure | undefined): void {
    if (urgency === "now" || !this.#isUnderWay) this.#stop.abort(new Stop(failure));
    else this.#deferred ??= new Stop(failure);
  }
}

function failureOf(thrown: unknown): Failure {
  const error = explain(thrown);
  const { message, remedy } = error;
  const status = failureFields(error).status as Failure["status"];
  const final = status === "limit" || status === "cancelled" || undefined;
  return { status, output: null, error: { message, remedy }, final };
}

function notRepeated(reason: string | undefined): Finish {
  const message = `It was interrupted, and was not approved to run again${reason ? `: ${reason}` : ""}.`;
  return { ...ended("failed", message, CHECK_IT), caught: true };
}

function timeOf(ms: number): string {
  return new Date(Math.min(ms, LAST_MS)).toISOString();
}
