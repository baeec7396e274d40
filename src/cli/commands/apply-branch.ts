import type { App } from "../../app/app.ts";
import { type BranchOptions, makeBranch } from "../../app/branches/make-branch.ts";
import { settleBranch } from "../../app/branches/settle-branch.ts";
import type { StagedWork } from "../../app/staged-work.ts";
import type { Output } from "../terminal.ts";
import { showBranch, showBranchSteps } from "../views/branch.ts";

export { requireBranchName } from "../../workspace/branch/name.ts";

export async function landOnBranch(
  out: Output,
  app: App,
  work: StagedWork,
  options: BranchOptions,
  json = false,
) {
  const report = await makeBranch(app, work, options);
  await settleBranch(app, work, report);
  if (json) return out.json({ id: work.sessionId, ...report });
  showBranch(out, report);
  showBranchSteps(out, work.sessionId, report);
}
