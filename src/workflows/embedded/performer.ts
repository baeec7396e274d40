import type { Approval } from "../../events/schema.ts";
import type { Effect, Task } from "../interpreter/engine.ts";
import type { Outcome } from "../interpreter/outcome.ts";

export interface Control {
  /** Fires at the step's timeout, and when it is withdrawn or the process stops. Its reason is a `PaddockError`. */
  signal: AbortSignal;
  /** Call it before an answer may be spent. It throws if no longer wanted; from then a gentle suspension waits. */
  takeTurn(): void;
  /**
   * Await it just before the effect, after any wait for a turn or an approval. It stores that the step has begun,
   * starts its timeout, and throws if it is no longer wanted. `child` is the session that it runs in, if its own.
   * An effect that keeps the timeout itself, so as to say how far it got, asks for `graceMs` more.
   */
  begin(child?: string, graceMs?: number): Promise<void>;
}

/** Nothing is under way. Once these are answered, the same task is performed again. */
export interface Questions {
  waitingFor: Approval[];
}

/** Does a run's effects, through the gate. */
export interface Performer {
  /** What it throws is the step's failure; a thrown `limit` or `cancelled` is a final one. */
  perform(task: Task<Effect>, control: Control): Promise<Outcome | Questions>;
  /** How a step that a crash caught had ended, if that can be known. */
  recover(task: Task<Effect>): Promise<Outcome | undefined>;
}
