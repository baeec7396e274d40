import { setImmediate } from "node:timers/promises";
import type { Caller } from "../../access/roles.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { count } from "../../base/wording.ts";
import { rootOf } from "../../store/project-names.ts";
import { type ApplyOptions, conflictsOf } from "../../workspace/apply/apply.ts";
import type { Conflict } from "../../workspace/apply/plan.ts";
import { diffAsJson } from "../../workspace/review/diff-json.ts";
import { digestOf } from "../../workspace/review/digest.ts";
import type { Review } from "../../workspace/review/review.ts";
import type { App } from "../app.ts";
import { discardWork, withStagedWork } from "../review/choose-work.ts";
import { conflictError, type StagedWork } from "../review/staged-work.ts";
import type { Service } from "./service.ts";
import { betweenTurns } from "./sessions.ts";
import { requireWorkspace } from "./workspaces.ts";

/** The app stands in the workspace, so that a relative name is never read from where the server stands. */
function inWorkspace<T>(
  service: Service,
  caller: Caller,
  id: string,
  use: (app: App) => Promise<T | undefined>,
): Promise<T> {
  return betweenTurns(service, caller, id, async (session) => {
    await requireWorkspace(service, session);
    const app = service.appFor(caller);
    const outcome = await use({ ...app, host: { ...app.host, cwd: rootOf(app.host, session.project) } });
    if (outcome === undefined) throw new Error("A session that is named is always found.");
    return outcome;
  });
}

export function withWork<T>(
  service: Service,
  caller: Caller,
  id: string,
  use: (work: StagedWork) => Promise<T>,
): Promise<T> {
  return inWorkspace(service, caller, id, (app) => withStagedWork(app, id, "changes", use));
}

export function readDiff(service: Service, caller: Caller, id: string) {
  return withWork(service, caller, id, async (work) => {
    const review = work.review();
    return { id, digest: digestOf(review), ...diffAsJson(review) };
  });
}

export function readPatch(service: Service, caller: Caller, id: string) {
  return withWork(service, caller, id, async (work) => {
    const review = work.review();
    requirePatchable(review);
    const patches: Buffer[] = [];
    for (const file of review.files) {
      patches.push(work.patch(file));
      await setImmediate();
    }
    return { digest: digestOf(review), patch: Buffer.concat(patches) };
  });
}

function requirePatchable({ files }: Review): void {
  const sides = files.flatMap(({ before, after }) => (before?.blob === after?.blob ? [] : [before, after]));
  if (sides.reduce((sum, entry) => sum + (entry?.size ?? 0), 0) <= LIMITS.patchBytes) return;
  const message = `The changed files are over ${formatBytes(LIMITS.patchBytes)}, which is too much for a patch.`;
  throw new Problem("too_large", message, "Download the session's archive, or apply the changes.");
}

export interface Choice extends ApplyOptions {
  digest?: string;
}

export function applyChanges(service: Service, caller: Caller, id: string, choice: Choice) {
  return withWork(service, caller, id, async (work) => {
    requireFitting(work, work.review(), choice);
    const { conflicts, ...report } = await work.apply(choice);
    if (conflicts.length > 0) {
      const remedy = conflicts.every(({ mergeable }) => mergeable)
        ? "Send `merge: true` to join both sets of edits."
        : "Put those files back as they were, or leave them out with `hunks`.";
      throw conflict(conflicts, remedy);
    }
    if (choice.hunks && report.applied.length === 0 && report.held.length > 0) {
      throw new Problem("refused", "Those hunks are all in governing files.", "Name the files in `accept`.");
    }
    return { id, ...report };
  });
}

export function readConflicts(service: Service, caller: Caller, id: string, hunks?: readonly number[]) {
  return withWork(service, caller, id, async (work) => {
    const review = work.review();
    requireFitting(work, review, { hunks });
    return { id, digest: digestOf(review), conflicts: conflictsOf(work.stage, review.files, hunks) };
  });
}

export function requireFitting(
  work: StagedWork,
  review: Review,
  { digest, hunks = [], accept = [] }: Choice,
): void {
  if (digest !== undefined && digest !== digestOf(review)) {
    const message = "The staged changes are no longer those that had this digest, so nothing was written.";
    throw new Problem("conflict", message, "Read the diff again.", { param: "digest" });
  }
  const total = review.files.reduce((sum, file) => sum + file.hunks.length, 0);
  const missing = hunks.find((number) => number > total);
  if (missing !== undefined) {
    const message = `There is no hunk ${missing}: the change has ${count(total, "hunk")}.`;
    throw new Problem("invalid_request", message, "Read the diff for their numbers.", { param: "hunks" });
  }
  const [stray] = work.strays(accept);
  if (stray !== undefined) {
    const message = `"${stray}" names no staged file.`;
    throw new Problem("invalid_request", message, "Read the diff for the paths.", { param: "accept" });
  }
}

export function discardChanges(service: Service, caller: Caller, id: string, digest?: string) {
  return inWorkspace(service, caller, id, async (app) => {
    if (digest !== undefined) {
      await withStagedWork(app, id, "changes", async (work) =>
        requireFitting(work, work.review(), { digest }),
      );
    }
    return discardWork(app, id);
  });
}

export function undoApply(service: Service, caller: Caller, id: string) {
  return withWork(service, caller, id, async (work) => {
    const report = await work.undo();
    if (!report) throw new Problem("conflict", "There is no apply to undo.", "Check the session's id.");
    if (report.conflicts.length > 0) {
      throw conflict(report.conflicts, "Put those files back as the apply left them, then undo again.");
    }
    return { id, restored: report.restored };
  });
}

function conflict(conflicts: readonly Conflict[], remedy: string): Problem {
  return new Problem("conflict", conflictError(conflicts, remedy).message, remedy);
}
