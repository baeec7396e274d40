import { diffArrays } from "diff";
import { LIMITS } from "../../base/limits.ts";
import { Effort } from "./effort.ts";

/** Replaces the old lines from `start` up to `end` with `lines`. */
export interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** Lines with their endings, a character per byte, so that any encoding survives exactly. */
export function splitLines(bytes: Buffer): string[] {
  return bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function joinLines(lines: readonly string[]): Buffer {
  return Buffer.from(lines.join(""), "latin1");
}

/** The edits that turn one text into the other, in order. The same texts always give the same edits. */
export function editsBetween(
  before: readonly string[],
  after: readonly string[],
  effort = new Effort(),
): Edit[] {
  const edits: Edit[] = [];
  let [start, afterStart] = [0, 0];
  const ends = [before.length, after.length] as const;
  for (const [end, afterEnd] of [...commonLines(before, after, effort), ends]) {
    if (end > start || afterEnd > afterStart) {
      edits.push({ start, end, lines: after.slice(afterStart, afterEnd) });
    }
    [start, afterStart] = [end + 1, afterEnd + 1];
  }
  return edits;
}

/** Pairs of line numbers that match. Past the limit on effort there are none, and the file is one edit. */
function commonLines(
  before: readonly string[],
  after: readonly string[],
  effort: Effort,
): Array<[number, number]> {
  if (before.length === 0 || after.length === 0) return [];
  // A line that the other side lacks can match nothing, and leaving it out keeps a rewrite cheap.
  const alsoIn = (other: ReadonlySet<string>, lines: readonly string[]) =>
    [...lines.keys()].filter((index) => other.has(lines[index] as string));
  const left = alsoIn(new Set(after), before);
  const right = alsoIn(new Set(before), after);
  const parts = compare(
    left.map((index) => before[index] as string),
    right.map((index) => after[index] as string),
    effort,
  );
  const pairs: Array<[number, number]> = [];
  let [leftAt, rightAt] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    for (let offset = 0; !added && !removed && offset < count; offset++) {
      pairs.push([left[leftAt + offset] as number, right[rightAt + offset] as number]);
    }
    if (!added) leftAt += count;
    if (!removed) rightAt += count;
  }
  return pairs;
}

const SPENT = new Error("The effort is spent.");

function compare(left: string[], right: string[], effort: Effort) {
  // The library can stop by the clock, but only this way by a count.
  const comparator = (a: string, b: string) => {
    if (!effort.affordsComparison()) throw SPENT;
    return a === b;
  };
  try {
    return diffArrays(left, right, { comparator, maxEditLength: LIMITS.diffEditLines });
  } catch (error) {
    if (error !== SPENT) throw error;
    return undefined;
  }
}

/** The lines from `start` up to `end`, with the edits made. The edits are in order and lie within that range. */
export function applyEdits(
  lines: readonly string[],
  edits: readonly Edit[],
  start = 0,
  end = lines.length,
): string[] {
  const pieces: string[][] = [];
  let position = start;
  for (const edit of edits) {
    pieces.push(lines.slice(position, edit.start), edit.lines);
    position = edit.end;
  }
  pieces.push(lines.slice(position, end));
  return pieces.flat();
}
