// The commands that take a run further.

import type { Resumption } from "../../../app/workflows/resumption.ts";
import type { RunStatus } from "../../../app/workflows/status.ts";
import { printableLine } from "../../../base/control-characters.ts";
import { shellWord } from "../../../base/wording.ts";
import type { Approval } from "../../../events/schema.ts";
import { hasFailed } from "../../../workflows/progress.ts";
import { nodesOf } from "../../../workflows/step-tree.ts";
import { frameSteps } from "../../frames/next.ts";
import type { Output } from "../../terminal.ts";
import { applyFlags, flagsToRepeat } from "../resume-command.ts";
import { type NextStep, showNext } from "../staged.ts";

export const QUESTIONS_SHOWN = 3;

/** With the flags that a resume must be given again. */
function resumeRunCommand({ id, sandboxed, apply, trust }: Resumption): string {
  const again = [...flagsToRepeat([], sandboxed, trust), ...(apply ? applyFlags(apply.accept) : [])];
  return ["paddock workflow resume", id, ...again].join(" ");
}

/** Its compensations run as its steps did. */
function cancelCommand({ id, sandboxed, trust }: Resumption): string {
  return ["paddock workflow cancel", id, ...flagsToRepeat([], sandboxed, trust)].join(" ");
}

/** For a remedy that names `workflow resume` itself, and knows nothing of the command's flags. */
export function showFlagsToRepeat(out: Output, { mayResume, sandboxed, trust }: Resumption): void {
  const flags = flagsToRepeat([], sandboxed, trust);
  if (mayResume && flags.length > 0) out.line(`A resume needs ${flags.join(" ")} again.`);
}

function resumeOverApi({ id }: Resumption): NextStep {
  return [`POST /api/runs/${id}/resume`, "carry on, through the API or the SDK that started it"];
}

/** After an answer or a signal. */
export function showCarryOn(out: Output, run: Resumption): void {
  if (run.isHeld) out.line(`Run ${run.id} goes on by itself.`);
  else if (run.mayResume) showNext(out, [[resumeRunCommand(run), "carry on"]]);
  else if (run.isPaused) showNext(out, [resumeOverApi(run)]);
  else out.line(`A server carries run ${run.id} on.`);
}

export function answerSteps(runId: string, { id, kind, name }: Approval): NextStep[] {
  if (kind === "frame") return frameSteps({ id });
  const [approve, deny] = [`paddock approvals approve ${id}`, `paddock approvals deny ${id}`];
  if (kind === "repeat") {
    return [
      [approve, "run it again"],
      [`paddock workflow skip ${runId} ${shellWord(name)}`, "or go on without it"],
      [deny, "or fail the run"],
    ];
  }
  return [
    [approve, kind === "human" ? "say yes, with any --reason" : "once; or add --session"],
    [deny, kind === "human" ? "or say no" : "or refuse, with any --reason"],
  ];
}

export function nextSteps(run: RunStatus, resumption: Resumption): NextStep[] {
  const { id } = run;
  if (run.ended_at) return run.status === "completed" ? [] : afterFailure(run, resumption);
  const steps = run.approvals.slice(0, QUESTIONS_SHOWN).flatMap((approval) => answerSteps(id, approval));
  if (run.open_approvals > QUESTIONS_SHOWN) {
    steps.push([`paddock approvals list --session ${id}`, `all ${run.open_approvals} questions`]);
  }
  for (const name of run.signals.slice(0, QUESTIONS_SHOWN)) {
    const word = printableLine(`${name.startsWith("-") ? "-- " : ""}${shellWord(name)}`);
    steps.push([`paddock workflow signal ${id} ${word}`, "send it, with any JSON after"]);
  }
  const watch: NextStep = [`paddock workflow status ${id} --watch`, "follow it"];
  if (resumption.isHeld) return [...steps, watch];
  if (!resumption.mayResume) return [...steps, resumption.isPaused ? resumeOverApi(resumption) : watch];
  const resume = resumeRunCommand(resumption);
  if (steps.length > 0) return [...steps, [resume, "then carry on"]];
  return [
    sleepsUntil(run) ? [`${resume} --wait`, "wait here, or resume it later"] : [resume, "carry on"],
    [cancelCommand(resumption), "or end it"],
  ];
}

/** When a run that waits for nothing but time is due, if that is still to come. */
export function sleepsUntil(run: RunStatus): string | undefined {
  const { wake_at } = run;
  const waitsForMore = nodesOf(run).some(({ waiting }) => waiting?.approvals ?? waiting?.signal);
  return wake_at && !waitsForMore && Date.parse(wake_at) > Date.now() ? wake_at : undefined;
}

function afterFailure(run: RunStatus, resumption: Resumption): NextStep[] {
  const failed = nodesOf(run).find((node) => hasFailed(node) && !node.steps?.some(hasFailed));
  const steps: NextStep[] = [];
  if (failed) {
    const path = shellWord(failed.path);
    steps.push([`paddock workflow status ${run.id} --step ${path}`, "see what it gave"]);
  }
  // At a limit, the error says whether a retry can help.
  if (resumption.mayResume && run.status !== "limit" && run.compensations.steps.length === 0) {
    steps.push([`${resumeRunCommand(resumption)} --retry`, "try what has not finished"]);
  }
  return steps;
}
