import type { Api } from "../api.js";
import type { SessionEvent, TurnRecord } from "../generated/shapes.js";
import { type Applied, type ApplyOptions, type Branch, type BranchOptions, type Diff, type Discarded, type DiscardOptions, type PullRequest, type PullRequestOptions } from "../resources/changes.js";
import { type TurnResult } from "./follow.js";
import { type FollowOptions, type SendOptions } from "./options.js";
/** A turn that has been accepted. It runs whether or not it is read, and each reading starts at its beginning. */
export declare class Turn {
    #private;
    readonly id: string;
    readonly sessionId: string;
    /** A turn comes from `paddock.run`. */
    constructor(api: Api, record: TurnRecord, { signal, onApproval, onFrame, onProgress }: FollowOptions);
    /** Its events, from `turn_accepted` to the last `result`. */
    events(): AsyncGenerator<SessionEvent, void>;
    /** What the agent says, as it comes. */
    text(): AsyncGenerator<string, void>;
    /** How it ended, whether well or not. This rejects only if the turn could not be followed. */
    result(): Promise<TurnResult>;
    /** Stops it, or takes back the questions that it waits for. Its work so far stays staged. */
    cancel(): Promise<void>;
    /** Gives the turn that carries a `waiting` one on, once somebody has answered all its questions. */
    resume(options?: FollowOptions): Promise<Turn>;
    /** Once this turn has ended, starts the session's next, with the same callbacks unless others are given. */
    send(prompt: string, options?: SendOptions): Promise<Turn>;
    /** All that the session has staged, once this turn has ended. */
    diff(): Promise<Diff>;
    /** Writes the staged changes to the workspace, once this turn has ended. */
    apply(options?: ApplyOptions): Promise<Applied>;
    /** Puts the staged changes on a new branch, once this turn has ended. */
    createBranch(options?: BranchOptions): Promise<Branch>;
    /** Also pushes that branch, and opens a pull request. */
    openPullRequest(options?: PullRequestOptions): Promise<PullRequest>;
    /** Drops the staged changes, once this turn has ended. */
    discard(options?: DiscardOptions): Promise<Discarded>;
}
/** It is held from now, so that a `close` which comes before the acceptance waits too. */
export declare function begin(api: Api, accepting: Promise<TurnRecord>, options: FollowOptions): Promise<Turn>;
export declare function sendMessage(api: Api, id: string, prompt: string, options: SendOptions): Promise<Turn>;
