import type { RunReport } from "../../app/turn/run-job.ts";
import { formatDuration } from "../../display/figures.ts";
import type { Approval, EventOf, Status } from "../../events/schema.ts";
import type { FileReview } from "../../workspace/review/review.ts";
import { frameSteps } from "../frames/next.ts";
import { type Output, styled, type Terminal } from "../terminal.ts";
import { showDiff, showFileHeading } from "./diff.ts";
import { formatUsage } from "./format.ts";
import { resumeCommand } from "./resume-command.ts";
import { type NextStep, reviewSteps, showApplied, showNext, showStagedSummary } from "./staged.ts";

/** A longer diff would push the agent's answer off the screen. */
const DIFF_LINES_MAX = 120;
const FILES_LISTED_MAX = 30;

export const STATUS_LABELS: Record<Status, string> = {
  completed: "Completed",
  failed: "Failed",
  refused: "Refused",
  limit: "Stopped at a limit",
  waiting: "Waiting",
  cancelled: "Cancelled",
};

export function showStatusLine(out: Output, { status, usage }: EventOf<"result">, elapsedMs: number): void {
  const label = styled(status === "completed" ? "green" : "yellow", STATUS_LABELS[status]);
  const used = usage.input_tokens + usage.output_tokens > 0 ? ` · ${formatUsage(usage)}` : "";
  out.line(label, styled("dim", ` · ${formatDuration(elapsedMs)}${used}`));
}

export function showIfSilent(out: Output, { result, opened }: RunReport): void {
  if (result.status === "completed" && result.text.trim() === "" && !opened)
    out.line(styled("dim", "The model ended with nothing to say."));
}

/** What a person who walked away needs: the change, how the turn ended, and what to type next. */
export async function showRunSummary(
  terminal: Terminal,
  report: RunReport,
  elapsedMs: number,
  applyFlags: readonly string[],
): Promise<void> {
  const { out } = terminal;
  const { result, review, applied, mode } = report;
  const resume = resumeCommand(result.id, report.turn);
  const session = { id: result.id, trust: report.turn.trust };
  const files = review?.files ?? [];
  showIfSilent(out, report);
  out.line();
  if (mode === "staged") await showChanges(out, files);
  showStatusLine(out, result, elapsedMs);
  if (result.approvals) return showWaiting(out, result.approvals, [resume, ...applyFlags].join(" "));
  if (result.error && result.status !== "cancelled") terminal.problem(result.error);
  if (applied && applied.conflicts.length === 0 && files.length > 0) {
    return showApplied(out, session, applied);
  }

  if (review && (mode === "staged" || files.length > 0)) showStagedSummary(out, session, review);
  if (mode === "in_place") out.line("Any changes were made in place.");
  const steps = files.length > 0 ? reviewSteps(session) : [];
  if (report.resumable && report.opened) steps.push(reopenStep(report, `open ${report.opened}`));
  if (report.resumable) steps.push(resumeStep(report, resume));
  if (steps.length > 0) showNext(out, steps);
}

async function showWaiting(out: Output, questions: readonly Approval[], resume: string): Promise<void> {
  const { showCard } = await import("./card.ts");
  for (const question of questions) showCard(out, question);
  showNext(out, [
    ...questions.filter(({ kind }) => kind === "frame").flatMap(frameSteps),
    ...approvalSteps(questions.filter(({ kind }) => kind !== "frame")),
    [resume, "then carry on"],
  ]);
}

function approvalSteps(approvals: readonly Approval[]): NextStep[] {
  if (approvals.length === 0) return [];
  const which = approvals.length === 1 ? approvals[0]?.id : "ID";
  return [
    ...approvals.map(({ id }): NextStep => [`paddock approvals approve ${id}`, "once; or add --session"]),
    [`paddock approvals deny ${which}`, "or refuse, with any --reason"],
  ];
}

function reopenStep({ result, mode, turn }: RunReport, command: string): NextStep {
  const flag = { staged: "", in_place: " --in-place", read_only: " --plan" }[mode];
  return [resumeCommand(result.id, turn, command) + flag, "open it again"];
}

function resumeStep({ result, mode, readOnlyAgent }: RunReport, resume: string): NextStep {
  if (mode === "staged" || readOnlyAgent) return [`${resume} "…"`, "carry on"];
  if (mode === "in_place") return [`${resume} --in-place "…"`, "carry on"];
  return result.status === "completed"
    ? [`${resume} "do it"`, "carry the plan out"]
    : [`${resume} --plan "…"`, "carry on"];
}

async function showChanges(out: Output, files: readonly FileReview[]): Promise<void> {
  const hunks = files.flatMap((file) => file.hunks);
  const lines = hunks.reduce((sum, hunk) => sum + 1 + (hunk.kind === "lines" ? hunk.lines.length : 0), 0);
  if (lines <= DIFF_LINES_MAX) return showDiff(out, files);
  for (const file of files.slice(0, FILES_LISTED_MAX)) showFileHeading(out, file);
  if (files.length > FILES_LISTED_MAX) out.line(`and ${files.length - FILES_LISTED_MAX} more`);
  out.line();
}
