import type { Session } from "../../sessions/session.ts";
import type { Start } from "../interpreter/interpreter.ts";
import type { Outcome } from "../interpreter/outcome.ts";
import type { EmbeddedEngine } from "./engine.ts";
import { Interpretation, type Listener } from "./interpretation.ts";
import type { Entry } from "./journal.ts";

/** A shift's interpreter, wherever that runs. It hears the journal, and asks the shift's engine for what follows. */
export interface Decider {
  readonly outcome: Outcome | undefined;
  readonly hasCompensated: boolean;
  /** It has asked for all that follows from what it has heard, or has been closed. */
  readonly isCaughtUp: boolean;
  hear(entry: Entry): void;
  /** It has heard all that the journal had. */
  open(): void;
  /** Resolves when it has caught up with what it has heard so far. */
  catchUp(): Promise<void> | undefined;
  /** Performs the effect of the attempt `key`, once. It rejects if `unwanted` fires before that has begun. */
  perform<T>(key: string, unwanted: AbortSignal, effect: () => Promise<T>): Promise<T>;
  /** It asks for nothing more. */
  close(): void;
}

export type MakeDecider = (
  engine: EmbeddedEngine,
  start: Start,
  listener: Listener,
  session: Session,
) => Decider;

/** In this process, where it has caught up by the next turn of the event loop. */
export class OwnDecider extends Interpretation implements Decider {
  readonly isCaughtUp = true;

  open(): void {}

  catchUp(): undefined {}

  perform<T>(_key: string, _unwanted: AbortSignal, effect: () => Promise<T>): Promise<T> {
    return effect();
  }

  close(): void {}
}
