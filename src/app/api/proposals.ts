import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { branchReport } from "../../workspace/staging/state.ts";
import { branchRequest, pullRequestRequest } from "../proposals/requests.ts";
import { createBranch, openPullRequest } from "../service/proposals.ts";
import { choice } from "./changes.ts";
import { byId } from "./fields.ts";
import { operation } from "./operation.ts";

const { merge: _, ...selection } = choice.shape;

const branch = z.object({
  id: z.string(),
  ...branchReport.shape,
  created: z.boolean().describe("False if an earlier request made the branch, from the same work."),
});

const pullRequest = branch.extend({
  url: z.string(),
  number: z.int(),
  state: z.enum(["open", "closed", "merged"]),
  base_branch: z.string(),
  opened: z.boolean().describe("False if an earlier request opened it."),
});

export const PROPOSAL_OPERATIONS = {
  createBranch: operation({
    method: "POST",
    path: "/api/sessions/{id}/branch",
    summary: "Put staged changes on a new branch of the workspace's repository. Its files are not touched.",
    permission: "edit",
    params: byId,
    body: section({ ...branchRequest.shape, ...selection }),
    result: branch,
    handle: ({ service, caller, params, body }) => createBranch(service, caller, params.id, body),
  }),
  openPullRequest: operation({
    method: "POST",
    path: "/api/sessions/{id}/pull-request",
    summary:
      "Put staged changes on a branch, push it, and open a pull request. Asking again opens no second one.",
    permission: "edit",
    params: byId,
    body: section({ ...pullRequestRequest.shape, ...selection }),
    result: pullRequest,
    handle: ({ service, caller, params, body }) => openPullRequest(service, caller, params.id, body),
  }),
};
