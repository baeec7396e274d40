import type { Api } from "../api.js";
import type { Question, RunSummary, Usage } from "../generated/shapes.js";
import type { Answerers } from "../turn/options.js";
export interface RunResult {
    id: string;
    status: Exclude<RunSummary["status"], "queued" | "running" | "interrupted">;
    /** The workflow's `outputs`, spelt as it spells them. */
    outputs: Record<string, unknown>;
    usage: Usage;
    /** Why it is not `completed`. */
    error: {
        message: string;
        remedy: string;
    } | null;
    /** What it is `waiting` for. */
    approvals: Question[];
    signals: string[];
}
export interface WaitOptions extends Answerers {
    /** `wait` gives `waiting` where the run needs an answer or a signal. It is the default without a callback. */
    until?: "wait" | "end";
    /** Stops the waiting, and not the run. */
    signal?: AbortSignal;
}
export declare function untilOf({ until, onApproval, onFrame }: WaitOptions): "wait" | "end";
export declare function waitForRun(api: Api, id: string, options: WaitOptions): Promise<RunResult>;
