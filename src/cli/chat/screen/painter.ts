import { clipLine, lineWidth } from "../../lines/wrap.ts";
import type { Line, Output } from "../../terminal.ts";
import type { Place } from "./editor-rows.ts";
import type { Picture, Size } from "./layout.ts";
import { type Replies, rowsAboveCursor } from "./reflow.ts";

const ORIGIN: Place = { row: 0, column: 0 };
const ERASE_LINE = "\r\x1b[2K";
/** Not from the first column: at the top left, tmux would take it for a cleared screen and keep a copy. */
const ERASE_FROM_HERE = `\r\x1b[C\x1b[J${ERASE_LINE}`;
/** The terminal shows nothing of a picture until its end. */
const [BEGIN, END] = ["\x1b[?2026h\x1b[?25l", "\x1b[?25h\x1b[?2026l"];
/** A terminal that takes a character to be wider than we do must still give a line one row. */
const [WRAP_OFF, WRAP_ON] = ["\x1b[?7l", "\x1b[?7h"];

/** Knows what the live lines show, and gives what must be written to change that. */
export class Painter {
  #lines: Line[] = [];
  #texts: string[] = [];
  #cursor = ORIGIN;
  #isStale = false;

  constructor(private readonly out: Output) {}

  /** `printed` goes above the live lines. With no picture they are erased, and the cursor is left in their place. */
  paint(printed: readonly Line[], picture: Picture | undefined, columns: number): string {
    let bytes = "";
    if (printed.length > 0 || this.#isStale || !picture) bytes += this.#erase();
    for (const line of printed) bytes += `${this.out.render(line)}\r\n`;
    if (picture) bytes += this.#draw(picture, columns);
    return bytes && BEGIN + bytes + END;
  }

  /** The next picture is drawn whole. */
  forget(): void {
    this.#isStale = true;
  }

  resized(size: Size, replies: Replies): void {
    const row = rowsAboveCursor({ widths: this.#lines.map(lineWidth), cursor: this.#cursor }, size, replies);
    this.#cursor = { row, column: 0 };
    this.forget();
  }

  #erase(): string {
    const bytes = this.#moveTo(0) + ERASE_FROM_HERE;
    this.#lines = [];
    this.#texts = [];
    this.#isStale = false;
    return bytes;
  }

  #draw({ lines, cursor }: Picture, columns: number): string {
    this.#lines = lines.map((line) => clipLine(line, columns));
    const texts = this.#lines.map((line) => this.out.render(line));
    let bytes = "";
    for (const [row, text] of texts.entries()) {
      if (text !== this.#texts[row]) bytes += this.#moveTo(row) + ERASE_LINE + text;
    }
    if (this.#texts.length > texts.length) bytes += this.#moveTo(texts.length) + ERASE_FROM_HERE;
    this.#texts = texts;
    if (bytes === "" && cursor.row === this.#cursor.row && cursor.column === this.#cursor.column) return "";
    bytes += `${this.#moveTo(cursor.row)}\x1b[${cursor.column + 1}G`;
    this.#cursor = cursor;
    return WRAP_OFF + bytes + WRAP_ON;
  }

  /** Down is by line feeds, which make room at the bottom of the window. */
  #moveTo(row: number): string {
    const distance = row - this.#cursor.row;
    this.#cursor = { row, column: 0 };
    return distance < 0 ? `\x1b[${-distance}A` : "\r\n".repeat(distance);
  }
}
