import { printableLine } from "../../base/control-characters.ts";
import { count, listSome, shellWord } from "../../base/wording.ts";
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

function showHeld(out: Output, sessionId: string, paths: readonly string[]): void {
  const [first] = paths;
  if (first === undefined) return;
  out.line(styled("yellow", "Governing files stay staged until you accept them by name: "), pathList(paths));
  out.line("  ", styled("cyan", printableLine(`paddock apply ${sessionId} --accept ${shellWord(first)}`)));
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
export function showStagedSummary(out: Output, sessionId: string, review: Review): void {
  showStagedTotals(out, review);
  if (review.commits && review.files.length > 0) {
    out.line(`The agent made ${count(review.commits, "commit")}, which only a branch keeps:`);
    out.line("  ", styled("cyan", `paddock apply ${sessionId} --branch NAME`));
  }
  showHeld(out, sessionId, governingPaths(review));
}

export function reviewSteps(sessionId: string): NextStep[] {
  return [
    [`paddock diff ${sessionId}`, "review the changes"],
    [`paddock apply ${sessionId}`, "take all or some of them"],
    [`paddock discard ${sessionId}`, "drop them"],
  ];
}

export function showAppliedFiles(out: Output, { applied, merged, left_out }: ApplyReport): void {
  if (applied.length === 0) out.line("Nothing was applied.");
  else out.line(styled("green", `Applied ${count(applied.length, "file")}: `), pathList(applied));
  if (merged.length > 0) out.line(`Merged with your edits: ${pathList(merged)}`);
  showLeftOut(out, left_out);
}

export function showApplied(out: Output, sessionId: string, report: ApplyReport): void {
  const { applied, held, hunks_left } = report;
  showAppliedFiles(out, report);
  showHeld(out, sessionId, held);
  const steps: NextStep[] = [];
  if (hunks_left > 0) {
    out.line(`Still staged: ${count(hunks_left, "hunk")}.`);
    steps.push(
      [`paddock diff ${sessionId}`, "see what is left"],
      [`paddock discard ${sessionId}`, "drop it"],
    );
  }
  if (applied.length > 0) steps.push([`paddock undo ${sessionId}`, "take this apply back"]);
  if (steps.length > 0) showNext(out, steps);
}
