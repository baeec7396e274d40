import { PaddockError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { count } from "../../base/wording.ts";
import type { LeftOut } from "../../events/schema.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { settled, withReviewedOnly } from "../commits/history.ts";
import { type FileReview, type Review, reviewStage, type Selected, selectHunks } from "../review/review.ts";
import type { Stage } from "../staging/stage.ts";
import {
  byPath,
  type Change,
  type Landing,
  type StageState,
  sameEntry,
  type Transition,
  tidyChanges,
} from "../staging/state.ts";
import { commit } from "./journal.ts";
import { mergeEntries } from "./merge.ts";
import { type Conflict, causeOf, obstaclesTo, planTransition } from "./plan.ts";

export interface ApplyOptions {
  /** All of them, if absent. */
  hunks?: readonly number[];
  merge?: boolean;
  /** Governing files that the user has named, relative to the project. A folder names what is in it. */
  accept?: readonly string[];
}

export interface ApplyReport {
  /** Paths that now hold what was chosen. Empty if there are conflicts: then nothing was written. */
  applied: string[];
  conflicts: Conflict[];
  /** Merged with the user's own edits; `marked` are those that now hold conflict markers. */
  merged: string[];
  marked: string[];
  /** Governing files that stay staged because nobody named them. */
  held: string[];
  left_out: LeftOut[];
  hunks_left: number;
}

const VERBS = { changed: "changed", removed: "deleted", added: "created" };

/** The changes that are taken, by the one rule for the project's files and for a branch. */
export interface Choice extends Review {
  /** For each file that is taken, its changes: one, or for a rename two. */
  selected: Selected[][];
  held: string[];
  hunksTaken: number;
  /** Some hunks were not chosen. */
  passedOver: boolean;
}

/** `rules` are today's, which may be stricter than the turn's. */
export function chooseChanges(stage: Stage, rules: FileRules, options: ApplyOptions): Choice {
  const review = reviewStage(stage, rules);
  const numbers = chosenNumbers(review.files, options.hunks);
  const passedOver = numbers.size < hunkCount(review.files);
  const choice: Choice = { ...review, selected: [], held: [], hunksTaken: 0, passedOver };
  for (const file of review.files) {
    const chosen = file.hunks.filter(({ number }) => numbers.has(number)).length;
    if (chosen === 0) continue;
    const held = unacceptedPaths(file, rules, options.accept ?? []);
    choice.held.push(...held);
    if (held.length > 0) continue;
    choice.selected.push(selectHunks(file, numbers, stage.blobs));
    choice.hunksTaken += chosen;
  }
  return choice;
}

function hunkCount(files: readonly FileReview[]): number {
  return files.reduce((sum, { hunks }) => sum + hunks.length, 0);
}

/** Writes the chosen hunks to the project, all or none. */
export function applyStage(stage: Stage, rules: FileRules, options: ApplyOptions): ApplyReport {
  const state = stage.read();
  const { files, leftOut, held, hunksTaken, passedOver, ...choice } = chooseChanges(stage, rules, options);
  const selected = choice.selected.flat();
  const report: ApplyReport = {
    applied: [],
    conflicts: [],
    merged: [],
    marked: [],
    held,
    left_out: leftOut,
    hunks_left: hunkCount(files),
  };

  const { steps, ...outcome } = reconcile(stage, selected, options.merge === true);
  if (outcome.conflicts.length > 0) return { ...report, conflicts: outcome.conflicts };
  if (selected.length === 0) {
    if (passedOver) stage.write({ ...state, passedOver });
    return report;
  }
  const transition = planTransition(stage.project.root, steps);
  commit(stage, transition, { ...stateAfter(state, selected, transition), passedOver });
  stage.prune();
  const applied = selected.map(({ change }) => change.path);
  return { ...report, ...outcome, applied, hunks_left: report.hunks_left - hunksTaken };
}

/** What would stop an apply of these hunks, with every governing file accepted. The project is only read. */
export function conflictsOf(
  stage: Stage,
  files: readonly FileReview[],
  hunks?: readonly number[],
): Conflict[] {
  const numbers = chosenNumbers(files, hunks);
  const selected = files
    .filter((file) => file.hunks.some(({ number }) => numbers.has(number)))
    .flatMap((file) => selectHunks(file, numbers, stage.blobs));
  return reconcile(stage, selected, false).conflicts;
}

/** The paths of this change that govern and that `accept` does not name. */
export function unacceptedPaths(file: FileReview, rules: FileRules, accept: readonly string[]): string[] {
  // Naming `src` must not wave through a governing file somewhere beneath it.
  const names = accept.filter((name) => rules.governs(name));
  return file.changes
    .map(({ path }) => path)
    .filter((path) => rules.governs(path) && !names.some((name) => isWithin(name, path)));
}

function chosenNumbers(files: readonly FileReview[], asked: readonly number[] | undefined): Set<number> {
  const all = new Set(files.flatMap(({ hunks }) => hunks.map(({ number }) => number)));
  const missing = asked?.find((number) => !all.has(number));
  if (missing === undefined) return asked ? new Set(asked) : all;
  throw new PaddockError(
    "usage",
    `There is no hunk ${missing}: the change has ${count(all.size, "hunk")}.`,
    "Run `paddock diff` to see their numbers.",
  );
}

/** Compares what is wanted with what the project holds now. */
function reconcile({ project, blobs }: Stage, selected: readonly Selected[], merge: boolean) {
  const steps: Transition["steps"] = [];
  const conflicts: Conflict[] = [];
  const merged: string[] = [];
  const marked: string[] = [];
  for (const { change, wanted } of selected) {
    const { path } = change;
    const current = blobs.capture(project.root, path);
    if (sameEntry(current, wanted)) continue;
    if (sameEntry(current, change.before) && !change.baseLost) {
      steps.push({ path, from: current, to: wanted });
      continue;
    }
    const result = mergeEntries(change, current, wanted, blobs);
    if (!result || !merge) {
      const cause = causeOf(change.before, current);
      conflicts.push({
        path,
        cause,
        reason: `it was ${VERBS[cause]} in the project meanwhile`,
        mergeable: result !== undefined,
        clean: result?.clean === true,
      });
      continue;
    }
    if (!sameEntry(current, result.entry)) steps.push({ path, from: current, to: result.entry });
    merged.push(path);
    if (!result.clean) marked.push(path);
  }
  return { steps, merged, marked, conflicts: [...conflicts, ...obstaclesTo(project.root, steps)] };
}

/** What was taken becomes the base of what stays staged. */
function stateAfter(state: StageState, selected: readonly Selected[], transition: Transition): StageState {
  const remaining = byPath(state.changes);
  for (const { change, wanted } of selected) remaining.set(change.path, { ...change, before: wanted });
  const changes = selected.map(({ change }) => change);
  return stateAfterLanding(state, tidyChanges(remaining.values()), { transition, changes });
}

/** Once nothing is staged, the agent's commits are kept only for an undo. */
export function stateAfterLanding(
  state: StageState,
  remaining: Change[],
  landed: Omit<Landing, "at">,
): StageState {
  const record = { at: new Date().toISOString(), ...landed };
  if (remaining.length > 0) {
    const paths = landed.changes.map(({ path }) => path);
    return { ...withReviewedOnly(state, paths), changes: remaining, applied: [...state.applied, record] };
  }
  const { history, ...rest } = state;
  const applied = [...state.applied, history ? { ...record, history: settled(history) } : record];
  return { ...rest, changes: [], kept: [], leftOut: [], applied };
}
