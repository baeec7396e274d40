import { type App, withApp, withAppForRescue } from "../../app/app.ts";
import { discardWork, type Wanted, withStagedWork } from "../../app/review/choose-work.ts";
import { reviewCommand, reviewedOn } from "../../app/review/review-command.ts";
import {
  applyConflictError,
  markedError,
  type StagedWork,
  undoConflictError,
} from "../../app/review/staged-work.ts";
import { PaddockError } from "../../base/errors.ts";
import { count, shellWord } from "../../base/wording.ts";
import type { ApplyOptions } from "../../workspace/apply/apply.ts";
import { diffAsJson } from "../../workspace/review/diff-json.ts";
import { withQuestions } from "../ask.ts";
import type { CommandContext } from "../context.ts";
import { chooseHunks } from "../views/choose-hunks.ts";
import { showDiff } from "../views/diff.ts";
import {
  governingPaths,
  NOTHING_STAGED,
  pathList,
  reviewSteps,
  showApplied,
  showNext,
  showStagedSummary,
} from "../views/staged.ts";
import type { PullRequestFlags } from "./apply-pull-request.ts";

const PULL_REQUEST_FLAGS = ["title", "summary", "base", "remote", "baseRemote", "draft", "closes", "refs"];

interface Flags {
  json?: boolean;
}

interface ApplyFlags extends ApplyOptions, PullRequestFlags {
  all?: boolean;
  pr?: boolean;
}

function withWork<T>(
  context: CommandContext,
  id: string | undefined,
  wanted: Wanted,
  use: (work: StagedWork, app: App) => Promise<T>,
) {
  return withApp(context.host, context.warn, (app) =>
    withStagedWork(app, id, wanted, (work) => use(work, app)),
  );
}

export async function diff(
  context: CommandContext,
  id: string | undefined,
  flags: Flags & { patch?: boolean; impact?: boolean },
) {
  const { out } = context.terminal;
  // The session is let go before printing, so that an open pager does not hold up an apply.
  const found = await withWork(context, id, "changes", async (work, app) => {
    const review = work.review();
    const impact = flags.impact && (await import("../impact.ts"));
    return {
      id: work.sessionId,
      review,
      impact: impact
        ? await impact.findImpact({ status: context.terminal.err, signal: context.signal }, app, work, review)
        : undefined,
      patches: flags.patch ? review.files.map((file) => work.patch(file)) : [],
    };
  });
  if (flags.patch) {
    for (const patch of found?.patches ?? []) out.bytes(patch);
    const governing = found ? governingPaths(found.review) : [];
    if (governing.length > 0) context.warn(`The patch changes governing files: ${pathList(governing)}`);
  } else if (flags.json) {
    const changes = diffAsJson(found?.review ?? { files: [], leftOut: [] });
    out.json({ id: found?.id ?? null, ...changes, impact: found?.impact?.answer });
  } else if (found) {
    await showDiff(out, found.review.files);
    found.impact?.show(out);
    const session = reviewedOn(context.host, found.id);
    showStagedSummary(out, session, found.review);
    if (found.review.files.length === 0) return 0;
    showNext(out, [
      [reviewCommand("apply", session), "take all or some of them"],
      [reviewCommand("apply", session, "--hunks", "1"), "take only the hunks that you list"],
    ]);
  } else {
    out.line(NOTHING_STAGED);
  }
  return 0;
}

export async function apply(
  context: CommandContext,
  id: string | undefined,
  flags: ApplyFlags,
): Promise<number> {
  if (flags.pr) return applyAsPullRequest(context, id, flags);
  const stray = PULL_REQUEST_FLAGS.find((name) => name in flags)?.replace("Remote", "-remote");
  if (stray) throw new PaddockError("usage", `--${stray} has no effect without --pr.`, "Add --pr.");
  if (flags.branch !== undefined) return applyToBranch(context, id, flags, flags.branch);
  const { terminal } = context;
  let options: ApplyOptions = flags;
  const outcome = await withWork(context, id, "changes", async (work) => {
    options = await chosenOptions(context, work, flags);
    return { id: work.sessionId, ...(await work.apply(options)) };
  });
  if (!outcome) throw nothingStaged();
  if (flags.json) terminal.out.json(outcome);
  const session = reviewedOn(context.host, outcome.id);
  if (outcome.conflicts.length > 0) throw applyConflictError(outcome.conflicts, session, options);
  if (!flags.json) showApplied(terminal.out, session, outcome);
  if (flags.hunks && outcome.applied.length === 0 && outcome.held.length > 0) {
    throw new PaddockError(
      "refused",
      "Those hunks are all in governing files.",
      "Name the files with --accept.",
    );
  }
  if (outcome.marked.length === 0) return 0;
  throw markedError(outcome.marked, reviewCommand("undo", session));
}

async function applyToBranch(
  context: CommandContext,
  id: string | undefined,
  flags: ApplyFlags,
  branch: string,
) {
  const { landOnBranch, requireBranchName } = await import("./apply-branch.ts");
  requireBranchName(branch);
  const isFound = await withWork(context, id, "changes", async (work, app) => {
    const { hunks, accept } = await chosenOptions(context, work, flags);
    await landOnBranch(context, app, work, { branch, hunks, accept }, flags.json);
    return true;
  });
  if (!isFound) throw nothingStaged();
  return 0;
}

async function applyAsPullRequest(context: CommandContext, id: string | undefined, flags: ApplyFlags) {
  const { openPullRequest, requestOf } = await import("./apply-pull-request.ts");
  const request = requestOf(flags);
  const isFound = await withWork(context, id, "changes", async (work, app) => {
    const choose = () => chosenOptions(context, work, flags);
    await openPullRequest(context, app, work, { request, json: flags.json, choose });
    return true;
  });
  if (!isFound) throw nothingStaged();
  return 0;
}

function nothingStaged(): PaddockError {
  return new PaddockError("failed", NOTHING_STAGED, "Start with `paddock run`, or name a session.");
}

async function chosenOptions(
  context: CommandContext,
  work: StagedWork,
  flags: ApplyFlags,
): Promise<ApplyOptions> {
  work.requireAccepted(flags.accept ?? []);
  const asks = context.terminal.isInteractive && !flags.all && !flags.hunks && !flags.json;
  return asks ? askForHunks(context, work, flags) : flags;
}

async function askForHunks(
  { terminal, signal }: CommandContext,
  work: StagedWork,
  flags: ApplyFlags,
): Promise<ApplyOptions> {
  const accepted = flags.accept ?? [];
  const choice = await withQuestions(terminal.out, signal, (asker) =>
    chooseHunks(terminal.out, asker, work.review().files, (file) => work.unaccepted(file, accepted)),
  );
  if (!choice) throw new PaddockError("cancelled", "Nothing was applied.", "The changes are still staged.");
  terminal.out.line();
  return { merge: flags.merge, hunks: choice.hunks, accept: [...accepted, ...choice.accept] };
}

export async function discard(
  context: CommandContext,
  id: string | undefined,
  flags: Flags,
): Promise<number> {
  const { out } = context.terminal;
  const outcome = await withAppForRescue(context.host, context.warn, (app) => discardWork(app, id));
  if (flags.json) {
    out.json(outcome ?? { id: null, discarded: [], interrupted: false });
  } else if (outcome?.discarded.length) {
    const files = count(outcome.discarded.length, "file");
    out.line(`Discarded the changes of session ${outcome.id} to ${files}: ${pathList(outcome.discarded)}`);
  } else {
    out.line(
      outcome?.interrupted ? `Discarded the interrupted work of session ${outcome.id}.` : NOTHING_STAGED,
    );
  }
  return 0;
}

export async function undo(context: CommandContext, id: string | undefined, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const outcome = await withWork(context, id, "applied", async (work) => {
    const report = await work.undo();
    return report && { id: work.sessionId, ...report };
  });
  if (!outcome) {
    throw new PaddockError("failed", "There is no apply to undo.", "Changes made in place cannot be undone.");
  }
  if (flags.json) out.json(outcome);
  if (outcome.conflicts.length > 0) throw undoConflictError(outcome.conflicts);
  if (flags.json) return 0;
  if (outcome.branch === undefined) {
    out.line(`Restored ${count(outcome.restored.length, "file")}: ${pathList(outcome.restored)}`);
  } else {
    out.line(`The branch stays until you delete it: git branch -D ${shellWord(outcome.branch)}`);
  }
  out.line("The changes are staged again.");
  showNext(out, reviewSteps(reviewedOn(context.host, outcome.id)));
  return 0;
}
