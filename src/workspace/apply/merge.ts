import { applyEdits, type Edit, editsBetween, joinLines } from "../review/line-edits.ts";
import { textLines } from "../review/review.ts";
import type { Blobs } from "../staging/blobs.ts";
import type { Change, Entry } from "../staging/state.ts";

export interface Merged {
  entry: Entry | null;
  /** False if the file now holds conflict markers. */
  clean: boolean;
}

/** Joins the user's version of a file with the staged one. Nothing, if they are not both text that can be joined. */
export function mergeEntries(
  change: Change,
  yours: Entry | null,
  staged: Entry | null,
  blobs: Blobs,
): Merged | undefined {
  const base = change.before;
  if (!yours && !base) return { entry: staged, clean: true };
  if (yours?.type !== "file" || staged?.type !== "file") return undefined;
  const mode = staged.mode === base?.mode ? yours.mode : staged.mode;
  if (yours.blob === staged.blob) return { entry: { ...yours, mode }, clean: true };
  if (base && !change.baseLost) {
    if (yours.blob === base.blob) return { entry: { ...staged, mode }, clean: true };
    if (staged.blob === base.blob) return { entry: { ...yours, mode }, clean: true };
  }

  const [baseLines, yourLines, stagedLines] = [base, yours, staged].map((entry) => textLines(entry, blobs));
  if (!baseLines || !yourLines || !stagedLines) return undefined;
  const hasBase = base !== null && !change.baseLost;
  const { lines, clean } = hasBase
    ? mergeLines(baseLines, yourLines, stagedLines)
    : markEveryDifference(yourLines, stagedLines);
  return { entry: blobs.add(joinLines(lines), "file", mode), clean };
}

interface Region {
  start: number;
  end: number;
  yours: Edit[];
  staged: Edit[];
}

/** A three-way merge. As in git, edits that overlap or touch conflict unless they agree. */
export function mergeLines(base: string[], yours: string[], staged: string[]) {
  const sided = [
    ...editsBetween(base, yours).map((edit) => ({ edit, side: "yours" as const })),
    ...editsBetween(base, staged).map((edit) => ({ edit, side: "staged" as const })),
  ].sort((a, b) => a.edit.start - b.edit.start);
  const regions: Region[] = [];
  for (const { edit, side } of sided) {
    let region = regions.at(-1);
    if (!region || edit.start > region.end) {
      region = { start: edit.start, end: edit.end, yours: [], staged: [] };
      regions.push(region);
    }
    region.end = Math.max(region.end, edit.end);
    region[side].push(edit);
  }

  let clean = true;
  const edits = regions.map((region): Edit => {
    const { start, end } = region;
    const yourLines = applyEdits(base, region.yours, start, end);
    const stagedLines = applyEdits(base, region.staged, start, end);
    if (region.staged.length === 0) return { start, end, lines: yourLines };
    if (region.yours.length === 0 || yourLines.join("") === stagedLines.join("")) {
      return { start, end, lines: stagedLines };
    }
    clean = false;
    return { start, end, lines: withMarkers(yourLines, stagedLines, yours) };
  });
  return { lines: applyEdits(base, edits), clean };
}

/** With no common original, nothing says which side of a difference is the newer. */
function markEveryDifference(yours: string[], staged: string[]) {
  const edits = editsBetween(yours, staged).map((edit) => ({
    ...edit,
    lines: withMarkers(yours.slice(edit.start, edit.end), edit.lines, yours),
  }));
  return { lines: applyEdits(yours, edits), clean: false };
}

function withMarkers(yours: string[], staged: string[], file: readonly string[]): string[] {
  const ending = file[0]?.endsWith("\r\n") ? "\r\n" : "\n";
  const lines = ["<<<<<<< yours", ...yours, "=======", ...staged, ">>>>>>> staged"];
  return lines.map((line) => (line.endsWith("\n") ? line : line + ending));
}
