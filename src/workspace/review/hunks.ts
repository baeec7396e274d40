import type { Edit } from "./line-edits.ts";

const CONTEXT_LINES = 3;

export interface DiffLine {
  sign: " " | "-" | "+";
  /** A character per byte, with its line ending if it has one. */
  text: string;
}

export interface LineHunk {
  /** `@@ -1,4 +1,5 @@` */
  range: string;
  lines: DiffLine[];
  edits: Edit[];
}

/** Groups edits whose context would touch, as `git diff` does. */
export function groupEdits(before: readonly string[], edits: readonly Edit[]): LineHunk[] {
  const groups: Edit[][] = [];
  let lastEnd = Number.NEGATIVE_INFINITY;
  for (const edit of edits) {
    if (edit.start - lastEnd > 2 * CONTEXT_LINES) groups.push([]);
    groups.at(-1)?.push(edit);
    lastEnd = edit.end;
  }
  let shift = 0;
  return groups.map((group) => {
    const start = Math.max(0, (group[0]?.start ?? 0) - CONTEXT_LINES);
    const end = Math.min(before.length, (group.at(-1)?.end ?? 0) + CONTEXT_LINES);
    const lines = diffLines(before, group, start, end);
    const newLength = lines.filter(({ sign }) => sign !== "-").length;
    const range = `@@ -${span(start, end - start)} +${span(start + shift, newLength)} @@`;
    shift += newLength - (end - start);
    return { range, lines, edits: group };
  });
}

function diffLines(
  before: readonly string[],
  edits: readonly Edit[],
  start: number,
  end: number,
): DiffLine[] {
  const lines: DiffLine[] = [];
  const add = (sign: DiffLine["sign"], texts: readonly string[]) => {
    for (const text of texts) lines.push({ sign, text });
  };
  let position = start;
  for (const edit of edits) {
    add(" ", before.slice(position, edit.start));
    add("-", before.slice(edit.start, edit.end));
    add("+", edit.lines);
    position = edit.end;
  }
  add(" ", before.slice(position, end));
  return lines;
}

function span(start: number, length: number): string {
  if (length === 1) return `${start + 1}`;
  return `${length === 0 ? start : start + 1},${length}`;
}
