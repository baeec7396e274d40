import * as z from "zod";
import { requirePermission } from "../../access/roles.ts";
import { section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import {
  answerAndCarryOn,
  type GivenAnswer,
  getApproval,
  listApprovals,
  unlessDelayed,
} from "../service/approvals.ts";
import type { ApprovalSummary } from "../sessions/approvals.ts";
import { byId, flag, pageOf, pageQuery } from "./fields.ts";
import { type Call, operation } from "./operation.ts";
import { approvalResource, showTurn, turnResource } from "./resources.ts";

export const reasonText = z.string().max(LIMITS.auditTextCharacters);

/** Without the folder on the host. */
function showApproval({
  project: _,
  tenant: _tenant,
  ...shown
}: ApprovalSummary): z.infer<typeof approvalResource> {
  return shown;
}

export const answeredResource = z.object({
  approval: approvalResource,
  turn: turnResource.nullable().describe("The turn that carries on, if this answer started it."),
});

export async function answerOne(
  { service, caller }: Pick<Call, "service" | "caller">,
  { id, session_id }: ApprovalSummary,
  given: GivenAnswer,
): Promise<z.infer<typeof answeredResource>> {
  const turn = await answerAndCarryOn(service, caller, session_id, { answers: [given] }).catch(unlessDelayed);
  return {
    approval: showApproval(await getApproval(service, caller, id)),
    turn: turn ? showTurn(turn) : null,
  };
}

export const APPROVAL_OPERATIONS = {
  listApprovals: operation({
    method: "GET",
    path: "/api/approvals",
    summary: "List the project's open questions.",
    permission: "follow",
    query: pageQuery.extend({
      session_id: z.string().optional().describe("A key that is only a runner must give it."),
      all: flag.default(false).describe("The closed ones too."),
    }),
    result: pageOf(approvalResource),
    async handle({ service, caller, query }) {
      if (query.session_id === undefined) requirePermission(caller, "oversee");
      const { data, has_more } = await listApprovals(service, caller, query);
      return { data: data.map(showApproval), has_more };
    },
  }),
  getApproval: operation({
    method: "GET",
    path: "/api/approvals/{id}",
    summary: "Read a question, with the very call that would run.",
    permission: "follow",
    params: byId,
    result: approvalResource,
    handle: async ({ service, caller, params }) =>
      showApproval(await getApproval(service, caller, params.id)),
  }),
  answerApproval: operation({
    method: "POST",
    path: "/api/approvals/{id}/answer",
    summary: "Answer a question. The session's last open one carries its turn on.",
    permission: "approve",
    params: byId,
    body: section({
      approved: z.boolean(),
      for_session: z
        .boolean()
        .optional()
        .describe("Also approves the same call for the rest of the session."),
      reason: reasonText
        .optional()
        .describe("An agent is told that of a denial. A `human` step gets either."),
    }),
    result: answeredResource,
    async handle({ service, caller, params: { id }, body: { approved, for_session, reason } }) {
      const given = { id, approved, reason, forSession: for_session };
      return answerOne({ service, caller }, await getApproval(service, caller, id), given);
    },
  }),
};
