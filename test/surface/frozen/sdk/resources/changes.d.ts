import type { Api, Body, Query, Result } from "../api.js";
export type Diff = Result<"getDiff">;
export type ApplyOptions = Body<"applyChanges">;
export type Applied = Result<"applyChanges">;
export type BranchOptions = Body<"createBranch">;
export type Branch = Result<"createBranch">;
export type PullRequestOptions = Body<"openPullRequest">;
export type PullRequest = Result<"openPullRequest">;
export type DiscardOptions = Body<"discardChanges">;
export type Discarded = Result<"discardChanges">;
/** What a session has staged. Each method takes the session's id. */
export declare class Changes {
    #private;
    constructor(api: Api);
    diff(id: string): Promise<Diff>;
    /** For `git apply`. It is bytes, since a file need not be UTF-8. */
    patch(id: string): Promise<Uint8Array>;
    /** The files that would stop an apply, and whether they would merge. */
    conflicts(id: string, options?: Query<"getConflicts">): Promise<Result<"getConflicts">>;
    /** On a conflict it rejects, and nothing is written. */
    apply(id: string, options?: ApplyOptions): Promise<Applied>;
    /** Puts them on a new branch, with the agent's commits. The workspace's files are not touched. */
    createBranch(id: string, options?: BranchOptions): Promise<Branch>;
    /** Also pushes that branch. If it rejects, the changes stay staged, and calling again opens no second one. */
    openPullRequest(id: string, options?: PullRequestOptions): Promise<PullRequest>;
    discard(id: string, options?: DiscardOptions): Promise<Discarded>;
    /** Takes the last apply back out of the workspace, and stages its changes again. */
    undo(id: string): Promise<Result<"undoApply">>;
}
