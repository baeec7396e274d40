import type { Api, Body, Query, Result } from "../api.ts";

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
export class Changes {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  diff(id: string): Promise<Diff> {
    return this.#api.call("getDiff", { params: { id } });
  }

  /** For `git apply`. It is bytes, since a file need not be UTF-8. */
  patch(id: string): Promise<Uint8Array> {
    return this.#api.call("getPatch", { params: { id } });
  }

  /** The files that would stop an apply, and whether they would merge. */
  conflicts(id: string, options: Query<"getConflicts"> = {}): Promise<Result<"getConflicts">> {
    return this.#api.call("getConflicts", { params: { id }, query: options });
  }

  /** On a conflict it rejects, and nothing is written. */
  apply(id: string, options: ApplyOptions = {}): Promise<Applied> {
    return this.#api.call("applyChanges", { params: { id }, body: options });
  }

  /** Puts them on a new branch, with the agent's commits. The workspace's files are not touched. */
  createBranch(id: string, options: BranchOptions = {}): Promise<Branch> {
    return this.#api.call("createBranch", { params: { id }, body: options });
  }

  /** Also pushes that branch. If it rejects, the changes stay staged, and calling again opens no second one. */
  openPullRequest(id: string, options: PullRequestOptions = {}): Promise<PullRequest> {
    return this.#api.call("openPullRequest", { params: { id }, body: options });
  }

  discard(id: string, options: DiscardOptions = {}): Promise<Discarded> {
    return this.#api.call("discardChanges", { params: { id }, body: options });
  }

  /** Takes the last apply back out of the workspace, and stages its changes again. */
  undo(id: string): Promise<Result<"undoApply">> {
    return this.#api.call("undoApply", { params: { id } });
  }
}
