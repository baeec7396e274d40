import { setImmediate as nextTurn } from "node:timers/promises";
import type { Prompt } from "../../approvals/asking.ts";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import { attemptId } from "../../base/ids.ts";
import type { Approval } from "../../events/schema.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Session } from "../../sessions/session.ts";
import type { Alongside, Store } from "../../store/store.ts";
import type { Start } from "../interpreter/interpreter.ts";
import type { Outcome } from "../interpreter/outcome.ts";
import { type Decider, type MakeDecider, OwnDecider } from "./decider.ts";
import { EmbeddedEngine } from "./engine.ts";
import { Journal } from "./journal.ts";
import type { Performer } from "./performer.ts";
import { RunQuestions } from "./questions.ts";
import { selectRuns, takeCancel } from "./records.ts";
import { WaitingRoom } from "./waiting-room.ts";

export interface ShiftOptions {
  session: Session;
  start: Start;
  performer: Performer;
  /** Where the interpreter runs, if not in this thread. */
  decide?: MakeDecider;
  policy(): Promise<Policy>;
  sandboxed: boolean;
  /** A run that only waits is left, unless it is due this soon or there is a person to ask. */
  lingerMs: number;
  promptPerson?: Prompt;
  /** Tries again what had not finished, in a run that has failed. */
  retry?: boolean;
  /** Stored with the retry, and given the run's id. */
  withRetry?: Alongside<string>;
  /** Stops at once. */
  signal: AbortSignal;
  /** Stops when the effects under way have finished. */
  draining?: AbortSignal;
}

export interface Waits {
  approvals: Approval[];
  signals: string[];
  wakeAt: string | undefined;
  nudgesSeen: number;
}

export type ShiftEnd =
  { kind: "ended"; outcome: Outcome } | { kind: "waiting"; waits: Waits } | { kind: "suspended" };

/** How often the store is asked for a cancellation, an answer or a signal. */
const POLL_MS = 200;

/** One process's time with a run: it replays the journal, and works until the run ends or can only wait. */
export class Shift {
  readonly #journal: Journal;
  readonly #room: WaitingRoom;
  readonly #engine: EmbeddedEngine;
  readonly #decider: Decider;
  #fault: { error: unknown } | undefined;
  #nudgesSeen = -1;
  #hasChanged = false;
  #onChange = () => {};

  constructor(private readonly options: ShiftOptions) {
    const { session, start, decide, policy, sandboxed, promptPerson } = options;
    const onFault = (error: unknown) => this.#fail(error);
    const wake = () => this.#wake();
    const journal = new Journal(session, {
      deliver: (entry) => this.#decider.hear(entry),
      catchUp: () => this.#decider.catchUp(),
      onSettled: wake,
      onFault,
    });
    const room = new WaitingRoom(session.log, wake, promptPerson);
    const performer: Performer = {
      perform: (task, control) =>
        this.#decider.perform(attemptId(task), control.signal, () =>
          options.performer.perform(task, control),
        ),
      recover: (task) => options.performer.recover(task),
    };
    const parts = {
      log: session.log,
      journal,
      room,
      performer,
      policy,
      questions: new RunQuestions(session, sandboxed),
    };
    this.#journal = journal;
    this.#room = room;
    this.#engine = new EmbeddedEngine(parts, { onRunnerEnd: wake, onFault });
    const listener = { onChange: wake, onFault };
    this.#decider =
      decide?.(this.#engine, start, listener, session) ?? new OwnDecider(this.#engine, start, listener);
  }

  /** Nothing is under way when it returns or throws. A throw leaves the run as a crash would. */
  async work(): Promise<ShiftEnd> {
    const { signal, draining } = this.options;
    const listening = new AbortController();
    signal.addEventListener("abort", () => this.#wake(), { signal: listening.signal });
    draining?.addEventListener("abort", () => this.#wake(), { signal: listening.signal });
    try {
      await this.#catchUp();
      return await this.#attend();
    } finally {
      listening.abort();
      this.#stop();
      await this.#until(() => this.#isQuiet);
    }
  }

  get #isQuiet(): boolean {
    return this.#journal.isSettled && !this.#engine.isWorking;
  }

  get #isLeaving(): boolean {
    return this.options.signal.aborted || this.options.draining?.aborted === true;
  }

  /** A cancellation that came meanwhile is taken in before anything is started. */
  async #catchUp(): Promise<void> {
    const isHeard = () => this.#decider.isCaughtUp || this.#isLeaving;
    await this.#journal.replay((mark) => this.#engine.recall(mark));
    this.#decider.open();
    await this.#until(isHeard);
    if (this.options.retry) await this.#requestRetry();
    await this.#look();
    await this.#until(() => this.#journal.isSettled && isHeard());
  }

  async #attend(): Promise<ShiftEnd> {
    const { signal, lingerMs } = this.options;
    for (;;) {
      if (this.#fault) throw this.#fault.error;
      const { outcome } = this.#decider;
      if (outcome) return { kind: "ended", outcome };
      const isLeaving = this.#isLeaving;
      if (signal.aborted) this.#stop();
      else if (isLeaving) this.#engine.suspend("gently");
      else this.#engine.goLive();
      await this.#look();
      const dueInMs = this.#room.nextDueMs - Date.now();
      if (this.#isQuiet && !this.#hasChanged && (isLeaving || this.#decider.isCaughtUp)) {
        if (isLeaving) return { kind: "suspended" };
        if (this.#room.size === 0) throw new Error("The run has not ended, and has nothing to do.");
        const isAsking = this.#room.prompt && this.#room.waiters.some(({ approvals }) => approvals);
        if (dueInMs > lingerMs && !isAsking) return { kind: "waiting", waits: await this.#waits() };
      }
      await this.#change(Math.min(POLL_MS, dueInMs));
    }
  }

  async #requestRetry(): Promise<void> {
    const { outcome, hasCompensated } = this.#decider;
    if (!outcome || outcome.status === "completed") return;
    if (hasCompensated) {
      const message = "The run's finished steps have been compensated, or that was called off.";
      throw new PaddockError("usage", message, "Start a new run.");
    }
    const { session, withRetry } = this.options;
    if (!withRetry) return session.log.append({ type: "run_retried" });
    const retry = async (transaction: Store) => {
      await withRetry(transaction, session.id);
      session.log.appendIn(transaction, { type: "run_retried" });
    };
    // Like any refusal, this leaves the run as it was.
    await session.log.batch.commit(retry).catch((cause) => {
      throw new PaddockError("usage", `The retry failed (${errorMessage(cause)}).`, "Try again.", { cause });
    });
  }

  async #look(): Promise<void> {
    const { store, log, id } = this.options.session;
    const nowMs = Date.now();
    const { nudges, cancel_requested } = await selectRuns(store)
      .where("runs.id", "=", id)
      .executeTakeFirstOrThrow();
    if (cancel_requested) {
      await log.batch.commit(async (transaction) => {
        log.appendIn(transaction, { type: "run_cancelled", compensate: await takeCancel(transaction, id) });
      });
    }
    await this.#room.look(nudges !== this.#nudgesSeen, nowMs);
    this.#nudgesSeen = nudges;
  }

  async #waits(): Promise<Waits> {
    const { waiters, nextDueMs } = this.#room;
    return {
      approvals: await this.#room.openAmong(waiters.flatMap(({ approvals = [] }) => approvals)),
      signals: [...new Set(waiters.flatMap(({ signal }) => signal ?? []))],
      wakeAt: Number.isFinite(nextDueMs) ? new Date(nextDueMs).toISOString() : undefined,
      nudgesSeen: this.#nudgesSeen,
    };
  }

  #fail(error: unknown): void {
    this.#fault ??= { error };
    this.#stop();
    this.#wake();
  }

  #stop(): void {
    this.#engine.suspend("now");
    this.#decider.close();
  }

  #wake(): void {
    this.#hasChanged = true;
    this.#onChange();
  }

  async #change(atMostMs: number): Promise<void> {
    if (!this.#hasChanged) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.max(0, atMostMs));
        this.#onChange = () => resolve(clearTimeout(timer));
      });
    }
    // Whatever else is on its way arrives first, so that many changes cost one look.
    await nextTurn();
    this.#hasChanged = false;
  }

  async #until(isSo: () => boolean): Promise<void> {
    while (!isSo()) await this.#change(POLL_MS);
  }
}
