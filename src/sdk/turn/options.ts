import type { Body } from "../api.ts";
import { badArgument } from "../error.ts";
import type { Approval, SessionEvent } from "../generated/shapes.ts";

/** `"later"` leaves the question to somebody else, and the turn goes on once they have answered. */
export type Answer = boolean | "later" | Body<"answerApproval">;

export interface Progress {
  phase: "queued" | "preparing" | "starting" | "ready";
  /** For people. */
  message: string;
  /** The event that began the phase. */
  event: SessionEvent;
}

/** How a turn is followed. */
export interface FollowOptions {
  /**
   * Is asked each question, one at a time, and the turn carries on by itself. Without it, the turn ends as
   * `waiting`. `signal` fires when the answer is no longer needed.
   */
  onApproval?(approval: Approval, context: { signal: AbortSignal }): Answer | Promise<Answer>;
  onProgress?(progress: Progress): void;
  /** Cancels the turn. */
  signal?: AbortSignal;
}

/** For a session's next message. What is left out stays as the session has it. */
export interface SendOptions extends FollowOptions, Omit<Body<"startTurn">, "prompt"> {}

export interface RunOptions extends FollowOptions, Omit<Body<"run">, "prompt"> {}

/** What of the options is for the API. A bad callback is refused here, before anything has started. */
export function termsOf<Options extends FollowOptions>(options: Options): Omit<Options, keyof FollowOptions> {
  const { signal: _, onApproval, onProgress, ...terms } = options;
  for (const [name, callback] of Object.entries({ onApproval, onProgress })) {
    if (callback === undefined || typeof callback === "function") continue;
    throw badArgument(name, `${name} is not a function.`, "Pass one, or leave it out.");
  }
  return terms;
}
