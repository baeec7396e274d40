import { looksBinary } from "../../base/encodings.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { ChangedFile, LeftOut } from "../../events/schema.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { barredChange } from "../staging/barred.ts";
import type { Blobs } from "../staging/blobs.ts";
import type { Stage } from "../staging/stage.ts";
import type { Change, Entry } from "../staging/state.ts";
import { Effort } from "./effort.ts";
import { groupEdits, type LineHunk } from "./hunks.ts";
import { applyEdits, editsBetween, joinLines, splitLines } from "./line-edits.ts";

/** The smallest thing that can be taken or left. Numbers count from 1 across all files. */
export type Hunk = { number: number } & HunkContent;
type HunkContent =
  | ({ kind: "lines" } & LineHunk)
  | { kind: "mode"; description: string }
  /** What cannot be taken in part: a binary file, a link, an empty file, a rename. */
  | { kind: "whole"; description: string; isPastLimit?: true };

interface StagedFile extends ChangedFile {
  before: Entry | null;
  after: Entry | null;
  /** One, or for a rename the deletion and the addition. */
  changes: Change[];
}

export interface FileReview extends StagedFile {
  hunks: Hunk[];
}

export function changedFile({ path, kind, from, governing }: StagedFile): ChangedFile {
  return { path, kind, from, governing };
}

export interface Review {
  files: FileReview[];
  leftOut: LeftOut[];
  /** How many commits of the agent's the stage has kept, if it made any. */
  commits?: number;
}

/** A stage as a person reviews it. Every change that could be applied is in some hunk, and no other is. */
export function reviewStage(stage: Stage, rules: FileRules, state = stage.read()): Review {
  const { files, leftOut } = listStage(stage, rules, state);
  const effort = new Effort();
  // So that one large file cannot use up the effort, and leave those unreadable that most need reading.
  const byClaim = files.toSorted(
    (a, b) => Number(b.governing) - Number(a.governing) || sizeOf(a) - sizeOf(b),
  );
  const contents = new Map(byClaim.map((file) => [file, hunksOf(file, stage.blobs, effort)]));
  let lastNumber = 0;
  const reviewed = files.map((file) => {
    const hunks = (contents.get(file) ?? []).map((content) => ({ ...content, number: ++lastNumber }));
    return { ...file, hunks };
  });
  return { files: reviewed, leftOut, commits: state.history?.commits.length };
}

function sizeOf({ before, after }: StagedFile): number {
  return (before?.size ?? 0) + (after?.size ?? 0);
}

/** The files of a review, for which none is read. */
export function listStage(
  stage: Stage,
  rules: FileRules,
  state = stage.read(),
): { files: StagedFile[]; leftOut: LeftOut[] } {
  const { changes, leftOut } = state;
  // The policy may have grown stricter since the changes were staged.
  const barred = new Map(changes.map((change) => [change, barredChange(change.path, rules)]));
  // A rename is taken whole or not at all.
  for (const { source, change } of pairRenames(changes)) {
    const omission = barred.get(change);
    if (source && omission) barred.set(source, { ...omission, path: source.path });
  }
  const allowed = changes.filter((change) => !barred.get(change));
  const omissions = [...barred.values()].filter((omission) => omission !== undefined);
  return { files: stagedFiles(allowed, rules), leftOut: [...leftOut, ...omissions] };
}

function stagedFiles(changes: readonly Change[], rules: FileRules): StagedFile[] {
  return pairRenames(changes).map(({ source, change }) => {
    const own = source ? [source, change] : [change];
    const before = (source ?? change).before;
    const { path, after } = change;
    return {
      path,
      kind: source ? "renamed" : kindOf(change),
      from: source?.path,
      governing: own.some((each) => rules.governs(each.path)),
      before,
      after,
      changes: own,
    };
  });
}

function kindOf({ before, after }: Change): ChangedFile["kind"] {
  if (before === null) return "added";
  return after === null ? "deleted" : "modified";
}

/** A deletion and an addition of the very same file are one rename. */
function pairRenames(changes: readonly Change[]): Array<{ source?: Change; change: Change }> {
  const keyOf = (entry: Entry) => `${entry.type} ${entry.mode} ${entry.blob}`;
  const deleted = new Map<string, Change[]>();
  for (const change of changes.toReversed()) {
    if (change.after || !change.before || change.before.size === 0) continue;
    const alike = deleted.get(keyOf(change.before)) ?? [];
    alike.push(change);
    deleted.set(keyOf(change.before), alike);
  }
  const pairs = changes.map((change) => {
    const source = change.after && !change.before ? deleted.get(keyOf(change.after))?.pop() : undefined;
    return { source, change };
  });
  const sources = new Set(pairs.map(({ source }) => source));
  return pairs.filter(({ change }) => !sources.has(change));
}

/** Nothing for a link, a binary file or one too large to compare. */
function textOf(entry: Entry | null, blobs: Blobs): Buffer | undefined {
  if (entry && (entry.type === "link" || entry.size > LIMITS.textDiffBytes)) return undefined;
  const bytes = blobs.read(entry);
  return looksBinary(bytes) ? undefined : bytes;
}

export function textLines(entry: Entry | null, blobs: Blobs): string[] | undefined {
  const text = textOf(entry, blobs);
  return text && splitLines(text);
}

function hunksOf({ kind, before, after }: StagedFile, blobs: Blobs, effort: Effort): HunkContent[] {
  if (kind === "renamed") return [{ kind: "whole", description: "renamed, with no other change" }];
  const hunks: HunkContent[] = [];
  if (before && after && before.type === after.type) {
    const description = `mode ${before.mode.toString(8)} to ${after.mode.toString(8)}`;
    if (before.mode !== after.mode) hunks.push({ kind: "mode", description });
    if (before.blob === after.blob) return hunks;
  }
  const [oldText, newText] = [textOf(before, blobs), textOf(after, blobs)];
  const sides = [before && describe(before, oldText, blobs), after && describe(after, newText, blobs)];
  const description = sides.filter(Boolean).join(" becomes ");
  if (!oldText || !newText || oldText.equals(newText)) return [...hunks, { kind: "whole", description }];
  if (!effort.affords([oldText, newText])) {
    const noted = `${description}, past the limit on what one diff shows by line`;
    return [...hunks, { kind: "whole", description: noted, isPastLimit: true }];
  }
  const oldLines = splitLines(oldText);
  const lineHunks = groupEdits(oldLines, editsBetween(oldLines, splitLines(newText), effort));
  return [...hunks, ...lineHunks.map((hunk) => ({ kind: "lines" as const, ...hunk }))];
}

function describe(entry: Entry, text: Buffer | undefined, blobs: Blobs): string {
  if (entry.type === "link") return `link to ${blobs.read(entry)}`;
  if (entry.size === 0) return "empty file";
  if (entry.size > LIMITS.textDiffBytes) return `large file of ${formatBytes(entry.size)}`;
  return `${text ? "text" : "binary"} file of ${formatBytes(entry.size)}`;
}

/** A change, and what its path becomes when some of its hunks are taken. */
export interface Selected {
  change: Change;
  wanted: Entry | null;
}

export function selectHunks(file: FileReview, numbers: ReadonlySet<number>, blobs: Blobs): Selected[] {
  const taken = file.hunks.filter(({ number }) => numbers.has(number));
  if (taken.length === 0) return [];
  const { before, after, changes } = file;
  // Only a file that exists on both sides has more than one hunk.
  if (taken.length === file.hunks.length || !before || !after) {
    return changes.map((change) => ({ change, wanted: change.after }));
  }
  const mode = taken.some(({ kind }) => kind === "mode") ? after.mode : before.mode;
  const edits = taken.flatMap((hunk) => (hunk.kind === "lines" ? hunk.edits : []));
  let content = taken.some(({ kind }) => kind === "whole") ? after : before;
  if (edits.length > 0) {
    content = blobs.add(joinLines(applyEdits(splitLines(blobs.read(before)), edits)), "file", mode);
  }
  return changes.map((change) => ({ change, wanted: { ...content, mode } }));
}
