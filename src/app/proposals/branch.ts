import { BRANCH_TOOL } from "../../policy/proposal-tools.ts";
import { chooseChanges } from "../../workspace/apply/apply.ts";
import { requireBranchName } from "../../workspace/branch/name.ts";
import type { App } from "../app.ts";
import { digestOf, settledAs } from "../branches/made-branches.ts";
import { type BranchReport, makeBranch } from "../branches/make-branch.ts";
import { settleBranch } from "../branches/settle-branch.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { firstOf, type Proposal } from "./proposal.ts";
import type { BranchRequest } from "./requests.ts";

export function planBranchProposal(
  app: App,
  work: StagedWork,
  request: BranchRequest,
): Proposal<BranchReport> {
  const input = contentsOf(work, request);
  const { branch } = input;
  return {
    name: BRANCH_TOOL,
    input,
    summary: branch,
    destinations: [],
    async make() {
      const report = await makeBranch(app, work, { ...request, branch });
      await settleBranch(app, work, report);
      return report;
    },
    describe: ({ commit }) => `${branch} at ${commit}`,
  };
}

/** What a branch would have, or has. */
export function contentsOf(work: StagedWork, { hunks, accept = [], ...request }: BranchRequest) {
  const { branch = `paddock/${work.sessionId}` } = request;
  requireBranchName(branch);
  const choice = chooseChanges(work.stage, work.rules, { hunks, accept: work.projectPaths(accept) });
  const state = work.stage.read();
  const settled = settledAs(state, branch, choice);
  const paths = settled?.report.applied ?? choice.selected.flat().map(({ change }) => change.path);
  return { branch, files: firstOf(paths), digest: settled?.digest ?? digestOf(state, choice) };
}
