import type { Body } from "../api.js";
import type { Approval, Frame, SessionEvent } from "../generated/shapes.js";
/** `"later"` leaves the question to somebody else, and the turn goes on once they have answered. */
export type Answer = boolean | "later" | Body<"answerApproval">;
/** The same for a frame. */
export type FrameReply = Body<"answerFrame"> | "dismiss" | "later";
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
    onApproval?(approval: Approval, context: {
        signal: AbortSignal;
    }): Answer | Promise<Answer>;
    /** The same for frames, which `onApproval` is never asked. With it, the agent has the tool `ui_present`. */
    onFrame?(frame: Frame, context: {
        approval: Approval;
        signal: AbortSignal;
    }): FrameReply | Promise<FrameReply>;
    onProgress?(progress: Progress): void;
    /** Cancels the turn. */
    signal?: AbortSignal;
}
export type Answerers = Pick<FollowOptions, "onApproval" | "onFrame">;
/** For a session's next message. What is left out stays as the session has it. */
export interface SendOptions extends FollowOptions, Omit<Body<"startTurn">, "prompt"> {
}
export interface RunOptions extends FollowOptions, Omit<Body<"run">, "prompt"> {
}
/** What of a turn's options is for the API. */
export declare function termsOf<Options extends FollowOptions>(options: Options): Omit<Options, keyof FollowOptions>;
/** A bad callback is refused here, before anything has started. */
export declare function withoutCallbacks<Options extends FollowOptions>(options: Options): Omit<Options, keyof FollowOptions>;
