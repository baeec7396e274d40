import { attemptId } from "../../../base/ids.ts";
import type { Json } from "../../../base/json.ts";
import { LIMITS } from "../../../base/limits.ts";
import { PULL_REQUEST_TOOL } from "../../../policy/proposal-tools.ts";
import type { Control, Questions } from "../../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../../workflows/interpreter/engine.ts";
import { completed, type Outcome } from "../../../workflows/interpreter/outcome.ts";
import { Stage } from "../../../workspace/staging/stage.ts";
import { admit } from "../../proposals/admit.ts";
import { planBranchProposal } from "../../proposals/branch.ts";
import { inertTitle } from "../../proposals/inert-text.ts";
import type { Proposal } from "../../proposals/proposal.ts";
import { planPullRequest } from "../../proposals/pull-request.ts";
import { StagedWork } from "../../review/staged-work.ts";
import { askingOfRun } from "../../turn/asking.ts";
import { type Preparation, prepare } from "../../turn/preparation.ts";
import type { RunContext } from "../context.ts";
import { requestOfStep } from "./proposal-request.ts";
import type { RunWorkspace } from "./run-workspace.ts";
import { turnOptions } from "./turn-options.ts";

type ToolTask = Task<Extract<Effect, { type: "tool" }>>;

/** A `tool` step that makes a branch or a pull request of all that the run has staged. It has the stage alone. */
export function performProposal(
  context: RunContext,
  workspace: RunWorkspace,
  task: ToolTask,
  control: Control,
) {
  const { app, project } = context;
  return workspace.visit({
    access: "write",
    signal: control.signal,
    plan: async () => ({ prepared: await prepare(app, project, turnOptions(context)) }),
    work: ({ prepared }) => {
      control.takeTurn();
      return perform(context, task, control, prepared);
    },
  });
}

async function perform(
  context: RunContext,
  task: ToolTask,
  control: Control,
  { policy, survey }: Preparation,
): Promise<Outcome | Questions> {
  const { app, project, session } = context;
  await session.audit.keepUnder(policy.audit, session.project);
  const stage = new Stage(project, session.id);
  const work = new StagedWork(app, session, stage, survey.scan.rules.with(stage.read().runRules));
  const asking = askingOfRun(app, turnOptions(context), false);
  const admitted = await admit(app, work, await proposalOf(context, work, task), {
    policy,
    asking,
    callId: attemptId(task),
    signal: control.signal,
    begin: () => control.begin(),
  });
  return "made" in admitted ? completed(admitted.made) : admitted;
}

async function proposalOf(
  { app }: RunContext,
  work: StagedWork,
  { work: call }: ToolTask,
): Promise<Proposal<Json>> {
  const request = requestOfStep(call.name, call.input);
  if (call.name !== PULL_REQUEST_TOOL) return planBranchProposal(app, work, request);
  // An expression may have brought it from an agent, or from a stranger's issue.
  const title = request.title && inertTitle(request.title, LIMITS.pullRequestTitleCharacters);
  return planPullRequest(app, work, { ...request, title });
}
