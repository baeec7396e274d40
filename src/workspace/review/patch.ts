import { deflateSync } from "node:zlib";
import { objectId } from "../git/objects.ts";
import { modeOf } from "../git/trees.ts";
import type { Blobs } from "../staging/blobs.ts";
import type { Entry } from "../staging/state.ts";
import { groupEdits, type LineHunk } from "./hunks.ts";
import { editsBetween, splitLines } from "./line-edits.ts";
import { type FileReview, type Hunk, textLines } from "./review.ts";

const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_PER_BINARY_LINE = 52;

/** One file's change in the form that `git apply` takes. */
export function patchOf(file: FileReview, blobs: Blobs): Buffer {
  const { path, from, before, after } = file;
  let text: string;
  if (from !== undefined) {
    text = `${heading(from, path)}similarity index 100%\nrename from ${quote(from)}\nrename to ${quote(path)}\n`;
  } else if (before && after && before.type !== after.type) {
    text = section(path, before, null, blobs) + section(path, null, after, blobs);
  } else {
    text = section(path, before, after, blobs, file.hunks);
  }
  return Buffer.from(text, "latin1");
}

/** A hunk's lines in unified form, a character per byte. */
export function hunkText({ lines }: LineHunk): string {
  const ending = (text: string) => (text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n");
  return lines.map(({ sign, text }) => sign + text + ending(text)).join("");
}

function section(
  path: string,
  before: Entry | null,
  after: Entry | null,
  blobs: Blobs,
  reviewed: readonly Hunk[] = [],
): string {
  const [oldMode, newMode] = [before && modeOf(before), after && modeOf(after)];
  let head = heading(path, path);
  if (!before) head += `new file mode ${newMode}\n`;
  else if (!after) head += `deleted file mode ${oldMode}\n`;
  else if (oldMode !== newMode) head += `old mode ${oldMode}\nnew mode ${newMode}\n`;
  // Git has no way to say that other permission bits changed.
  else if (before.blob === after.blob) return "";
  if (before?.blob === after?.blob) return head;
  head += `index ${blobId(before, blobs)}..${blobId(after, blobs)}`;
  head += oldMode === newMode ? ` ${newMode}\n` : "\n";

  const hunks = lineHunksOf(before, after, blobs, reviewed);
  if (!hunks) return `${head}GIT binary patch\n${literal(blobs.read(after))}${literal(blobs.read(before))}`;
  if (hunks.length === 0) return head;
  const name = (side: string, entry: Entry | null) =>
    entry ? `${quote(`${side}/${path}`)}${path.includes(" ") ? "\t" : ""}` : "/dev/null";
  const body = hunks.map((hunk) => `${hunk.range}\n${hunkText(hunk)}`).join("");
  return `${head}--- ${name("a", before)}\n+++ ${name("b", after)}\n${body}`;
}

/** What the review has compared, or has declined to, is not compared again. */
function lineHunksOf(
  before: Entry | null,
  after: Entry | null,
  blobs: Blobs,
  reviewed: readonly Hunk[],
): LineHunk[] | undefined {
  if (reviewed.some((hunk) => hunk.kind === "whole" && hunk.isPastLimit)) return undefined;
  const known = reviewed.filter((hunk) => hunk.kind === "lines");
  if (known.length > 0) return known;
  const linesOf = (entry: Entry | null) =>
    entry?.type === "link" ? splitLines(blobs.read(entry)) : textLines(entry, blobs);
  const [oldLines, newLines] = [linesOf(before), linesOf(after)];
  return oldLines && newLines && groupEdits(oldLines, editsBetween(oldLines, newLines));
}

function heading(from: string, to: string): string {
  return `diff --git ${quote(`a/${from}`)} ${quote(`b/${to}`)}\n`;
}

function quote(path: string): string {
  const bytes = Buffer.from(path).toString("latin1");
  const escaped = bytes.replace(
    /[^ -~]|["\\]/g,
    (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === bytes ? bytes : `"${escaped}"`;
}

function blobId(entry: Entry | null, blobs: Blobs): string {
  return entry ? objectId("sha1", "blob", blobs.read(entry)) : "0".repeat(40);
}

function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < packed.length; start += BYTES_PER_BINARY_LINE) {
    const piece = packed.subarray(start, start + BYTES_PER_BINARY_LINE);
    // The line's length is a letter: A to Z for 1 to 26, then a to z.
    lines.push(BASE85[9 + piece.length] + base85(piece));
  }
  return `${lines.join("\n")}\n\n`;
}

function base85(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = "";
  for (let offset = 0; offset < padded.length; offset += 4) {
    const word = padded.readUInt32BE(offset);
    for (let power = 4; power >= 0; power--) text += BASE85[Math.floor(word / 85 ** power) % 85];
  }
  return text;
}
