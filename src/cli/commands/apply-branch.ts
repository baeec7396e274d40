import type { App } from "../../app/app.ts";
import type { BranchOptions } from "../../app/branches/make-branch.ts";
import { type Asker, propose } from "../../app/proposals/between-turns.ts";
import { planBranchProposal } from "../../app/proposals/branch.ts";
import type { StagedWork } from "../../app/review/staged-work.ts";
import type { CommandContext } from "../context.ts";
import { showBranch, showBranchSteps } from "../views/branch.ts";
import { promptAtTerminal } from "./turn-flags.ts";

export { requireBranchName } from "../../workspace/branch/name.ts";

export async function landOnBranch(
  context: CommandContext,
  app: App,
  work: StagedWork,
  options: BranchOptions,
  json = false,
) {
  const { out } = context.terminal;
  const report = await propose(app, work, planBranchProposal(app, work, options), askerAt(context));
  if (json) return out.json({ id: work.sessionId, ...report });
  showBranch(out, report);
  showBranchSteps(out, work.reviewed, report);
}

export function askerAt(context: CommandContext): Asker {
  return {
    signal: context.signal,
    promptPerson: promptAtTerminal(context),
    remedy: (id) => `Answer with \`paddock approvals approve ${id}\`, and then run this command again.`,
  };
}
