import { LIMITS } from "../base/limits.ts";
import { listSome } from "../base/wording.ts";
import { requireWritable } from "./text-file.ts";
import { ToolError } from "./tool.ts";

export interface Replacement {
  text: string;
  /** Where each replacement starts, counting lines from 1. */
  lines: number[];
}

/**
 * Replaces `oldText` whatever line endings either side uses. The new lines get the endings of the place
 * that they go to, and nothing outside the match changes.
 */
export function replaceText(
  text: string,
  oldText: string,
  newText: string,
  everywhere: boolean,
): Replacement {
  const plain = text.replaceAll("\r\n", "\n");
  const wanted = oldText.replaceAll("\r\n", "\n");
  const starts = startsOf(plain, wanted, everywhere);
  if (starts.length === 0) throw new ToolError(`old_text was not found. ${nearMiss(plain, wanted)}`);

  const cursor = new Cursor(text);
  if (!everywhere && starts.length > 1) {
    const lines = starts.map((start) => {
      cursor.advanceTo(start);
      return String(cursor.line);
    });
    const remedy = "Add neighbouring lines to make it unique, or set replace_all.";
    throw new ToolError(`old_text occurs ${starts.length} times (lines ${listSome(lines, 10)}). ${remedy}`);
  }

  requireWritable(starts.length * newText.length);
  const pieces: string[] = [];
  const lines: number[] = [];
  for (const start of starts) {
    pieces.push(cursor.advanceTo(start), newText.replace(/\r?\n/g, cursor.lineEnding()));
    lines.push(cursor.line);
    cursor.advanceTo(start + wanted.length);
  }
  return { text: pieces.join("") + cursor.advanceTo(plain.length), lines };
}

function startsOf(text: string, wanted: string, everywhere: boolean): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(wanted); at !== -1; ) {
    if (starts.push(at) > LIMITS.editMatches) {
      throw new ToolError(`old_text occurs over ${LIMITS.editMatches} times. Use the shell.`);
    }
    // One that overlaps the first makes it ambiguous. Finding all such would take quadratic time.
    const mayOverlap = !everywhere && starts.length === 1;
    at = text.indexOf(wanted, at + (mayOverlap ? 1 : wanted.length));
  }
  return starts;
}

/** Walks a text by positions that count each CRLF as one character. */
class Cursor {
  line = 1;
  #position = 0;
  #plainPosition = 0;
  #lineFeed = -1;
  readonly #lastLineFeed: number;

  constructor(private readonly text: string) {
    this.#lastLineFeed = text.lastIndexOf("\n");
  }

  /** Returns the text that was passed. */
  advanceTo(plainPosition: number): string {
    const from = this.#position;
    for (; this.#plainPosition < plainPosition; this.#plainPosition++) {
      if (this.text.startsWith("\r\n", this.#position)) this.#position++;
      if (this.text[this.#position++] === "\n") this.line++;
    }
    return this.text.slice(from, this.#position);
  }

  /** How the current line ends; for an unfinished last line, how the one before it does. */
  lineEnding(): string {
    if (this.#position > this.#lastLineFeed) this.#lineFeed = this.#lastLineFeed;
    else if (this.#position > this.#lineFeed) this.#lineFeed = this.text.indexOf("\n", this.#position);
    return this.text[this.#lineFeed - 1] === "\r" ? "\r\n" : "\n";
  }
}

/** Shows the model where it probably meant, since the usual slip is in the white space. */
function nearMiss(text: string, wanted: string): string {
  const squeeze = (line: string) => line.trim().replace(/\s+/g, " ");
  const lines = text.split("\n");
  const wantedLines = wanted.trim().split("\n").map(squeeze);
  // The longest line is the one least likely to stand elsewhere too; of its places, the best fit is shown.
  const longest = wantedLines.reduce((a, b) => (b.length > a.length ? b : a));
  const offset = wantedLines.indexOf(longest);
  const isAt = (index: number, line: string) => squeeze(lines[index] ?? "").includes(line);
  const fitAt = (start: number) =>
    wantedLines.slice(0, 20).filter((line, index) => isAt(start + index, line)).length;
  const starts = [...lines.keys()]
    .filter((index) => isAt(index, longest))
    .slice(0, 100)
    .map((index) => Math.max(0, index - offset));
  const [found] = starts.toSorted((a, b) => fitAt(b) - fitAt(a));
  if (found === undefined || longest === "") {
    return "Read the file again and copy the text exactly, without the line numbers.";
  }
  const excerpt = lines
    .slice(found, found + Math.min(wantedLines.length, 20))
    .join("\n")
    .slice(0, 2000);
  return `It must match exactly, indentation included. From line ${found + 1} the file reads:\n${excerpt}`;
}
