import type { Caller } from "../../access/roles.ts";
import type { App } from "../app.ts";
import type { Proposal } from "../proposals/proposal.ts";
import type { BranchRequest, PullRequestRequest } from "../proposals/requests.ts";
import { withStagedWork } from "../review/choose-work.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { type Choice, requireFitting } from "./changes.ts";
import type { Service } from "./service.ts";
import { betweenTurns } from "./sessions.ts";
import { requireWorkspace } from "./workspaces.ts";

type Planner<Result> = (app: App, work: StagedWork) => Proposal<Result> | Promise<Proposal<Result>>;

export async function createBranch(
  service: Service,
  caller: Caller,
  id: string,
  body: BranchRequest & Choice,
) {
  const { planBranchProposal } = await import("../proposals/branch.ts");
  return proposeFor(service, caller, id, body, (app, work) => planBranchProposal(app, work, body));
}

export async function openPullRequest(
  service: Service,
  caller: Caller,
  id: string,
  body: PullRequestRequest & Choice,
) {
  const { planPullRequest } = await import("../proposals/pull-request.ts");
  return proposeFor(service, caller, id, body, (app, work) => planPullRequest(app, work, body));
}

/** A client that hangs up does not stop it. */
function proposeFor<Result>(
  service: Service,
  caller: Caller,
  id: string,
  choice: Choice,
  plan: Planner<Result>,
) {
  return betweenTurns(service, caller, id, async (session) => {
    await requireWorkspace(service, session);
    const { propose } = await import("../proposals/between-turns.ts");
    const app = await service.appForTurn(caller, session.project);
    const made = await withStagedWork(app, id, "changes", async (work) => {
      requireFitting(work, work.review(), choice);
      return propose(app, work, await plan(app, work), {
        signal: service.closing,
        remedy: () => "Have an approver answer it, and then make this same request again.",
      });
    });
    if (made === undefined) throw new Error("A session that is named is always found.");
    return { id, ...made };
  });
}
