import type { BranchReport } from "../../app/branches/make-branch.ts";
import { type Reviewed, reviewCommand } from "../../app/review/review-command.ts";
import { printableLine } from "../../base/control-characters.ts";
import { count, shellWord } from "../../base/wording.ts";
import { type Output, styled } from "../terminal.ts";
import { pathList, showLeftOut, showNext } from "./staged.ts";

const COMMITS_LISTED_MAX = 20;

function short(commit: string): string {
  return commit.slice(0, 10);
}

/** What a branch has, and what it lacks. */
export function showBranch(out: Output, report: BranchReport): void {
  const { branch, base, commits, applied, merged, withheld, held, commits_lost } = report;
  const heading = report.created ? `Made the branch ${branch}` : `The branch ${branch} already has this work`;
  const from = base ? `, from ${short(base)}` : "";
  out.line(
    styled("green", heading),
    `${from}: ${count(commits.length, "commit")}, ${count(applied.length, "file")}.`,
  );
  if (commits.length > COMMITS_LISTED_MAX) out.line("  …");
  for (const { commit, subject } of commits.slice(-COMMITS_LISTED_MAX)) {
    out.line("  ", styled("dim", short(commit)), ` ${printableLine(subject)}`);
  }
  if (commits_lost) out.line(styled("yellow", `The agent's own commits were not kept: ${commits_lost}.`));
  if (merged.length > 0) out.line(`Taken without your own edits: ${pathList(merged)}`);
  if (withheld.length > 0) {
    out.line(`Left out of the agent's commits, except as the diff shows them: ${pathList(withheld)}`);
  }
  showLeftOut(out, report.left_out);
  if (held.length > 0) {
    out.line(
      styled("yellow", "Governing files are not on the branch, since no --accept names them: "),
      pathList(held),
    );
  }
}

export function showBranchSteps(out: Output, session: Reviewed, { branch, hunks_left }: BranchReport): void {
  const steps: Array<[string, string]> = [[`git switch ${shellWord(branch)}`, "go to it"]];
  if (hunks_left > 0) {
    out.line(`Still staged: ${count(hunks_left, "hunk")}.`);
    steps.push([reviewCommand("diff", session), "see what is left"]);
  }
  showNext(out, [...steps, [reviewCommand("undo", session), "stage its changes again"]]);
}
