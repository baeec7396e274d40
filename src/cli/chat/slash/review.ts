import {
  conflictError,
  markedError,
  type StagedWork,
  undoConflictError,
} from "../../../app/review/staged-work.ts";
import { count } from "../../../base/wording.ts";
import type { ApplyOptions, ApplyReport } from "../../../workspace/apply/apply.ts";
import { styled } from "../../terminal.ts";
import { type Chooser, chooseHunks } from "../../views/choose-hunks.ts";
import { showDiff } from "../../views/diff.ts";
import { NOTHING_STAGED, pathList, showAppliedFiles, showStagedTotals } from "../../views/staged.ts";
import type { ChatContext } from "../context.ts";
import { byLine } from "../views/approval.ts";
import { type SlashCommand, wordOf } from "./command.ts";

export const REVIEW_COMMANDS: SlashCommand[] = [
  {
    name: "diff",
    takes: "[impact]",
    description: "Show the staged changes, or what they may break",
    run: (context, argument, signal) =>
      wordOf(argument, ["impact"]) ? impact(context, signal) : diff(context),
  },
  {
    name: "apply",
    takes: "[all]",
    description: "Review them hunk by hunk, or apply all",
    run: apply,
  },
  {
    name: "undo",
    takes: "[apply]",
    description: "Take back the last turn's staged changes, or the last apply",
    run: (context, argument) => (wordOf(argument, ["apply"]) ? undoApply(context) : undoTurn(context)),
  },
  { name: "discard", description: "Drop all staged changes", run: discard },
];

async function diff({ chat, out }: ChatContext): Promise<void> {
  const review = await chat.withWork(async (work) => work.review());
  if (!review) return out.line(NOTHING_STAGED);
  await showDiff(out, review.files, "governing file");
  showStagedTotals(out, review);
}

async function impact({ app, chat, out }: ChatContext, signal: AbortSignal): Promise<void> {
  const { findImpact } = await import("../../impact.ts");
  const found = await chat.withWork(async (work) => {
    const review = work.review();
    return review.files.length > 0 ? findImpact({ status: out, signal }, app, work, review) : undefined;
  });
  if (found) found.show(out);
  else out.line(NOTHING_STAGED);
}

async function apply(context: ChatContext, argument: string, signal: AbortSignal): Promise<void> {
  const { chat, out } = context;
  const takesAll = wordOf(argument, ["all"]) === "all";
  const asker = chooserOf(context, signal);
  const hadWork = await chat.withWork(async (work) => {
    const { files } = work.review();
    if (files.length === 0) return false;
    const choice = takesAll ? {} : await chooseHunks(out, asker, files, (file) => work.unaccepted(file, []));
    if (choice) showApplied(context, await applyOrMerge(asker, work, choice));
    else out.line("Nothing was applied. The changes are still staged.");
    return true;
  });
  if (!hadWork) out.line(NOTHING_STAGED);
}

/** A question that nobody expects takes a line, or the first letter of a message would answer it. */
function chooserOf({ screen, wasQueued }: ChatContext, signal: AbortSignal): Chooser {
  let isExpected = !wasQueued;
  return {
    choose(question, words) {
      const asker: Chooser = isExpected ? screen : byLine(screen);
      isExpected = true;
      return asker.choose(question, words, signal);
    },
  };
}

async function applyOrMerge(asker: Chooser, work: StagedWork, options: ApplyOptions): Promise<ApplyReport> {
  const report = await work.apply(options);
  const { conflicts } = report;
  if (conflicts.length === 0) return report;
  if (!options.merge && conflicts.every(({ mergeable }) => mergeable)) {
    const question = `You have edited ${pathList(conflicts.map(({ path }) => path))} too. Merge both sets of edits?`;
    if ((await asker.choose(question, ["yes", "no"])) === "yes")
      return applyOrMerge(asker, work, { ...options, merge: true });
  }
  throw conflictError(
    conflicts,
    "Put those files back as they were, or /apply again and pass over their hunks.",
  );
}

function showApplied({ out }: ChatContext, report: ApplyReport): void {
  const { applied, held, hunks_left, marked } = report;
  showAppliedFiles(out, report);
  if (held.length > 0)
    out.line(styled("yellow", "/apply asks about governing files by name: "), pathList(held));
  if (hunks_left > 0)
    out.line(`Still staged: ${count(hunks_left, "hunk")}. `, styled("dim", "/discard drops what is left."));
  if (marked.length > 0) throw markedError(marked, "/undo apply");
  if (applied.length > 0) out.line(styled("dim", "/undo apply takes this back."));
}

async function undoTurn({ chat, out }: ChatContext): Promise<void> {
  const undone = await chat.undoTurn();
  if (undone) out.line(`Took back the last turn's changes to ${pathList(undone.paths)}.`);
  else out.line("No turn has staged changes to take back.");
}

async function undoApply({ chat, out }: ChatContext): Promise<void> {
  const report = await chat.withWork((work) => work.undo());
  if (!report) return out.line("There is no apply to undo.");
  if (report.conflicts.length > 0) throw undoConflictError(report.conflicts);
  out.line(`Restored ${pathList(report.restored)}. The changes are staged again.`);
}

async function discard(context: ChatContext, argument: string, signal: AbortSignal) {
  const { chat, out } = context;
  wordOf(argument, []);
  const files = (await chat.withWork(async (work) => work.review().files.length)) ?? 0;
  if (files === 0) return out.line(NOTHING_STAGED);
  const question = `Drop the changes to ${count(files, "file")} for good?`;
  const answer = await chooserOf(context, signal).choose(question, ["yes", "no"]);
  if (answer === "yes") out.line(`Discarded the changes to ${pathList(await chat.discard())}.`);
}
