import type { Api } from "../api.js";
import type { Question, SessionEvent, TurnRecord, Usage } from "../generated/shapes.js";
import type { FollowOptions } from "./options.js";
export interface TurnResult {
    /** Of the last turn that was followed. It is not the first if an approval came between. */
    id: string;
    sessionId: string;
    status: Exclude<TurnRecord["status"], "queued" | "running">;
    /** The agent's answer. */
    text: string;
    /** Of all that was followed. */
    usage: Usage;
    /** Why it is not `completed`. */
    error: TurnRecord["error"];
    /** What it is `waiting` for. */
    approvals: Question[];
}
/** Follows a turn to its end, and with `onApproval` the turns that carry it on. */
export declare function followChain(api: Api, first: TurnRecord, options: FollowOptions, onEvent: (event: SessionEvent) => void): Promise<TurnResult>;
