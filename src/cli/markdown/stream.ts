import { LIMITS } from "../../base/limits.ts";
import { wrapLine } from "../lines/wrap.ts";
import type { Line } from "../terminal.ts";
import { Blocks } from "./blocks.ts";

const TAIL_ROWS = 12;

/** Renders a reply as it arrives. Only whole lines of it reach `Blocks`, so how it was cut up changes nothing. */
export class MarkdownStream {
  readonly #blocks = new Blocks();
  #partial = "";
  /** Whether the start of that line has gone ahead, for being too long. */
  #isRest = false;
  #tail: { columns: number; lines: Line[] } | undefined;

  /** The lines that are now finished. */
  push(text: string, columns: number): Line[] {
    this.#tail = undefined;
    return text.split("\n").flatMap((part, index) => {
      const ended = index > 0 ? this.#endLine(columns) : [];
      this.#partial += part;
      return ended.concat(this.#shorten(columns));
    });
  }

  end(columns: number): Line[] {
    const lines = this.#partial === "" ? [] : this.#endLine(columns);
    return [...lines, ...this.#blocks.end(columns)];
  }

  /** The last rows of what is unfinished, as it would look if it ended here. */
  tail(columns: number): Line[] {
    if (this.#tail?.columns === columns) return this.#tail.lines;
    const blocks = this.#blocks.copy();
    const ended = this.#partial === "" ? [] : blocks.add(withoutReturn(this.#partial), columns, this.#isRest);
    const unfinished = [...ended, ...blocks.unfinished(columns, TAIL_ROWS)].slice(-TAIL_ROWS);
    const lines = unfinished.flatMap((line) => wrapLine(line, columns)).slice(-TAIL_ROWS);
    this.#tail = { columns, lines };
    return lines;
  }

  #endLine(columns: number): Line[] {
    const lines = this.#blocks.add(withoutReturn(this.#partial), columns, this.#isRest);
    this.#partial = "";
    this.#isRest = false;
    return lines;
  }

  #shorten(columns: number): Line[] {
    const parts: Line[][] = [];
    while (this.#partial.length > LIMITS.markdownLineCharacters) {
      const most = this.#partial.slice(0, LIMITS.markdownLineCharacters).replace(/[\ud800-\udbff]$/, "");
      const afterSpace = most.lastIndexOf(" ") + 1;
      const length = afterSpace > most.length / 2 ? afterSpace : most.length;
      parts.push(this.#blocks.add(most.slice(0, length), columns, this.#isRest));
      this.#partial = this.#partial.slice(length);
      this.#isRest = true;
    }
    return parts.flat();
  }
}

function withoutReturn(line: string): string {
  return line.endsWith("\r") ? line.slice(0, -1) : line;
}
