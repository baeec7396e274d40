import type { Api, Body, Query } from "../api.ts";
import type { Approval } from "../generated/shapes.ts";
import { type List, listOf } from "../list.ts";

type AnswerBody = Body<"answerApproval">;

/** The last answer that a turn waits for starts the turn that carries it on. */
export class Approvals {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** The open ones, unless `all` is set. */
  list(options: Query<"listApprovals"> = {}): List<Approval> {
    const read = (query: typeof options) => this.#api.call("listApprovals", { query });
    return listOf(options, read, (approval) => approval.id);
  }

  get(id: string): Promise<Approval> {
    return this.#api.call("getApproval", { params: { id } });
  }

  approve(id: string, options: Pick<AnswerBody, "forSession" | "reason"> = {}): Promise<Approval> {
    return this.#answer(id, { ...options, approved: true });
  }

  deny(id: string, options: Pick<AnswerBody, "reason"> = {}): Promise<Approval> {
    return this.#answer(id, { ...options, approved: false });
  }

  async #answer(id: string, body: AnswerBody): Promise<Approval> {
    return (await this.#api.call("answerApproval", { params: { id }, body, isRepeatable: true })).approval;
  }
}
