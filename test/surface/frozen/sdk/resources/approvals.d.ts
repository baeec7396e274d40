import type { Api, Body, Query } from "../api.js";
import type { Approval } from "../generated/shapes.js";
import { type List } from "../list.js";
type AnswerBody = Body<"answerApproval">;
/** The last answer that a turn waits for starts the turn that carries it on. */
export declare class Approvals {
    #private;
    constructor(api: Api);
    /** The open ones, unless `all` is set. */
    list(options?: Query<"listApprovals">): List<Approval>;
    get(id: string): Promise<Approval>;
    approve(id: string, options?: Pick<AnswerBody, "forSession" | "reason">): Promise<Approval>;
    deny(id: string, options?: Pick<AnswerBody, "reason">): Promise<Approval>;
}
export {};
