// A run as it stands: the end of `workflow run`, and `workflow status`.

import { reviewCommand } from "../../../app/review/review-command.ts";
import type { Resumption } from "../../../app/workflows/resumption.ts";
import type { RunStatus } from "../../../app/workflows/status.ts";
import { count } from "../../../base/wording.ts";
import { formatDuration } from "../../../display/figures.ts";
import type { StepTree } from "../../../workflows/step-tree.ts";
import type { ApplyReport } from "../../../workspace/apply/apply.ts";
import type { Review } from "../../../workspace/review/review.ts";
import { fit } from "../../lines/fit.ts";
import { named, type Output, styled, type Terminal } from "../../terminal.ts";
import { showCard } from "../card.ts";
import { localTime } from "../format.ts";
import { STATUS_LABELS } from "../run-summary.ts";
import { type NextStep, reviewSteps, showApplied, showNext, showStagedSummary } from "../staged.ts";
import { nextSteps, QUESTIONS_SHOWN, showFlagsToRepeat, sleepsUntil } from "./next.ts";
import { spendingOf } from "./panel.ts";
import { treeLines } from "./tree.ts";

export interface Report {
  run: RunStatus;
  resumption: Resumption;
  /** The command's own, if it worked on the run. */
  elapsedMs?: number;
  /** Why the command failed, if the run does not say. */
  problem?: { message: string; remedy: string };
  /** A problem is the command's own, and goes to stderr. */
  isFailure?: boolean;
  review?: Review;
  applied?: ApplyReport;
}

export const RUN_LABELS: Record<RunStatus["status"], string> = {
  ...STATUS_LABELS,
  queued: "Queued",
  running: "Running",
  paused: "Paused",
  interrupted: "Interrupted",
};

/** A longer tree would push what follows it off the screen. */
const TREE_ROWS_MAX = 40;
const PIPED_COLUMNS = 300;
const OUTPUT_LINES_MAX = 20;
const TEXT_CHARACTERS_MAX = 2000;
const JSON_CHARACTERS_MAX = 300;
const CHILDREN_SHOWN = 5;

export function showHeading(out: Output, { id, workflow, trigger, created_at }: RunStatus): void {
  const started = `started ${localTime(created_at)}${trigger ? ` by ${trigger}` : ""}`;
  out.line(styled("bold", `Run ${id}`), named(` · ${workflow} · ${started}`, "dim"));
}

export function showTree(out: Output, tree: StepTree, rows = TREE_ROWS_MAX): void {
  const columns = out.isTerminal ? out.columns - 1 : PIPED_COLUMNS;
  out.line();
  for (const line of treeLines(tree, { columns, rows, nowMs: Date.now() })) out.line(...line);
}

export function showReport(terminal: Terminal, report: Report): void {
  const { out } = terminal;
  const { run, resumption, applied } = report;
  out.line();
  showOutputs(out, run);
  for (const approval of run.approvals.slice(0, QUESTIONS_SHOWN)) showCard(out, approval);
  showStanding(out, report);
  const problem = run.error ?? report.problem ?? run.stalled;
  if (problem && !report.isFailure) out.line(`${problem.message}\n${problem.remedy}`.trim());
  else if (problem) terminal.problem(problem);
  if (run.status === "limit") showFlagsToRepeat(out, resumption);
  const wasApplied = applied?.conflicts.length === 0 && applied.applied.length + applied.hunks_left > 0;
  if (wasApplied) showApplied(out, resumption, applied);
  const steps = [
    ...nextSteps(run, resumption),
    ...(wasApplied ? [] : showStaged(out, report)),
    ...showChildren(out, report),
  ];
  if (steps.length > 0) showNext(out, steps);
}

function showStanding(out: Output, { run, elapsedMs }: Report): void {
  const { status, created_at, ended_at } = run;
  const ms = elapsedMs ?? (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(created_at);
  const until = sleepsUntil(run);
  const label = RUN_LABELS[status] + (until ? ` until ${localTime(until)}` : "");
  const facts = [...(run.cancel_requested ? ["asked to stop"] : []), formatDuration(ms), ...spendingOf(run)];
  out.line(
    styled(status === "completed" ? "green" : "yellow", label),
    styled("dim", ` · ${facts.join(" · ")}`),
  );
}

function showOutputs(out: Output, { id, outputs }: RunStatus): void {
  const entries = Object.entries(outputs ?? {});
  if (entries.length === 0) return;
  let isCut = false;
  out.line("Outputs:");
  for (const [name, value] of entries) {
    const text = typeof value === "string" ? value.trimEnd() : JSON.stringify(value);
    const lengthMax = typeof value === "string" ? TEXT_CHARACTERS_MAX : JSON_CHARACTERS_MAX;
    const lines = text.slice(0, lengthMax).split(/\r?\n/, OUTPUT_LINES_MAX);
    const hasMore = text.length > lengthMax || text.split("\n").length > OUTPUT_LINES_MAX;
    const length = Array.isArray(value) ? ` (${count(value.length, "item")})` : "";
    const end = styled("dim", hasMore ? `…${length}` : "");
    isCut ||= hasMore;
    out.write(named(`  ${name}:`, "bold"));
    // Each line is marked as the output's, so that none can pose as a command to run.
    for (const line of lines) out.write(lines.length > 1 ? styled("dim", "\n  ┆ ") : " ", named(line));
    out.write(end, "\n");
  }
  if (isCut) out.line(styled("dim", `  \`paddock workflow status ${id} --json\` has them whole.`));
  out.line();
}

/** Changes are applied only once the run is over, since a later step may build on them. */
function showStaged(out: Output, { run, review, resumption }: Report): NextStep[] {
  if (!run.staged_files && !review?.leftOut.length) return [];
  if (review) showStagedSummary(out, resumption, review);
  else out.line(`Staged: ${count(run.staged_files ?? 0, "file")}.`);
  if (resumption.isHeld || !run.staged_files) return [];
  return reviewSteps(resumption).slice(0, run.ended_at ? undefined : 1);
}

function showChildren(out: Output, { run: { id, children }, resumption: { trust } }: Report): NextStep[] {
  const shown = children.slice(0, CHILDREN_SHOWN);
  for (const { id, title, staged_files } of shown) {
    const files = staged_files === null ? "changes" : count(staged_files, "file");
    out.line(`Staged apart, in session ${id}: ${files}`, styled("dim", ` · ${fit(title, 40)}`));
  }
  const steps = shown.map(
    (child): NextStep => [reviewCommand("diff", { id: child.id, trust }), "review that session's changes"],
  );
  if (children.length > shown.length) steps.push([`paddock sessions list --run ${id}`, "list the others"]);
  return steps;
}
