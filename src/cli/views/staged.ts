import { type Reviewed, reviewCommand } from "../../app/review/review-command.ts";
import { printableLine } from "../../base/control-characters.ts";
import { count, listSome } from "../../base/wording.ts";
import { LEFT_OUT_REASONS } from "../../display/labels.ts";
import type { LeftOut } from "../../events/schema.ts";
import type { ApplyReport } from "../../workspace/apply/apply.ts";
import type { Review } from "../../workspace/review/review.ts";
import { type Output, styled } from "../terminal.ts";
import { lineCounts } from "./diff.ts";

export const NOTHING_STAGED = "No changes are staged.";

/** What to type next. */
export type NextStep = [command: string, purpose: string];

export function governingPaths({ files }: Review): string[] {
  return files.filter(({ governing }) => governing).map(({ path }) => path);
}

export function pathList(paths: readonly string[]): string {
  return printableLine(listSome(paths));
}

export function showLeftOut(out: Output, leftOut: readonly LeftOut[]): void {
  for (const [reason, label] of Object.entries(LEFT_OUT_REASONS)) {
    const paths = leftOut.filter((omission) => omission.reason === reason).map(({ path }) => path);
    if (paths.length > 0) out.line(styled("dim", `Never applied (${label}): ${pathList(paths)}`));
  }
}

function showHeld(out: Output, session: Reviewed, paths: readonly string[]): void {
  const [first] = paths;
  if (first === undefined) return;
  out.line(styled("yellow", "Governing files stay staged until you accept them by name: "), pathList(paths));
  out.line("  ", styled("cyan", printableLine(reviewCommand("apply", session, "--accept", first))));
}

export function showNext(out: Output, steps: readonly NextStep[]): void {
  const width = Math.max(...steps.map(([command]) => command.length));
  const hasRoom = steps.every(([, purpose]) => width + purpose.length + 4 <= out.columns);
  out.line("Next:");
  for (const [command, purpose] of steps) {
    out.line(
      "  ",
      styled("cyan", command),
      styled("dim", hasRoom ? `${" ".repeat(width - command.length + 2)}${purpose}` : ""),
    );
  }
}

export function showStagedTotals(out: Output, { files, leftOut }: Review): void {
  const { added, removed } = lineCounts(files);
  const hunks = count(files.flatMap((file) => file.hunks).length, "hunk");
  if (files.length === 0) out.line(NOTHING_STAGED);
  else {
    out.line(
      `Staged: ${count(files.length, "file")}, ${hunks}, `,
      styled("green", `+${added}`),
      " ",
      styled("red", `-${removed}`),
      ".",
    );
  }
  showLeftOut(out, leftOut);
}

/** How much is staged, and what of it will not be applied just by asking. */
export function showStagedSummary(out: Output, session: Reviewed, review: Review): void {
  showStagedTotals(out, review);
  if (review.commits && review.files.length > 0) {
    out.line(`The agent made ${count(review.commits, "commit")}, which only a branch keeps:`);
    out.line("  ", styled("cyan", reviewCommand("apply", session, "--branch", "NAME")));
  }
  showHeld(out, session, governingPaths(review));
}

export function reviewSteps(session: Reviewed): NextStep[] {
  return [
    [reviewCommand("diff", session), "review the changes"],
    [reviewCommand("apply", session), "take all or some of them"],
    [`paddock discard ${session.id}`, "drop them"],
  ];
}

export function showAppliedFiles(out: Output, { applied, merged, left_out }: ApplyReport): void {
  if (applied.length === 0) out.line("Nothing was applied.");
  else out.line(styled("green", `Applied ${count(applied.length, "file")}: `), pathList(applied));
  if (merged.length > 0) out.line(`Merged with your edits: ${pathList(merged)}`);
  showLeftOut(out, left_out);
}

export function showApplied(out: Output, session: Reviewed, report: ApplyReport): void {
  const { applied, held, hunks_left } = report;
  showAppliedFiles(out, report);
  showHeld(out, session, held);
  const steps: NextStep[] = [];
  if (hunks_left > 0) {
    out.line(`Still staged: ${count(hunks_left, "hunk")}.`);
    steps.push(
      [reviewCommand("diff", session), "see what is left"],
      [`paddock discard ${session.id}`, "drop it"],
    );
  }
  if (applied.length > 0) steps.push([reviewCommand("undo", session), "take this apply back"]);
  if (steps.length > 0) showNext(out, steps);
}
