import { splitLines } from "../../lines/split.ts";
import { wrapLine } from "../../lines/wrap.ts";
import { type Line, type Span, spanText, withText } from "../../terminal.ts";

/** Of an unfinished line only the end is shown, so that a long one does not slow each picture. */
const SHOWN_CHARACTERS = 4000;

/** What has been printed since the last picture. A line stays among the live ones until it is ended. */
export class Printout {
  #lines: Line[] = [];
  #unfinished: Span[] = [];

  get atLineStart(): boolean {
    return this.#unfinished.length === 0;
  }

  add(spans: readonly Span[]): void {
    for (const [index, line] of splitLines(spans).entries()) {
      if (index > 0) this.#lines.push(this.#unfinished.splice(0));
      for (const span of line) this.#unfinished.push(span);
    }
  }

  take(): Line[] {
    return this.#lines.splice(0);
  }

  unfinished(columns: number): Line[] {
    const shown: Span[] = [];
    let room = SHOWN_CHARACTERS;
    for (let index = this.#unfinished.length - 1; index >= 0 && room > 0; index--) {
      const span = this.#unfinished[index] as Span;
      shown.push(withText(span, spanText(span).slice(-room)));
      room -= spanText(span).length;
    }
    return shown.length > 0 ? wrapLine(shown.reverse(), columns) : [];
  }
}
