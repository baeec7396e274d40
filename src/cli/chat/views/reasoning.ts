import { fit } from "../../lines/fit.ts";
import { clipLine, wrapLine } from "../../lines/wrap.ts";
import { type Line, styled } from "../../terminal.ts";

const KEPT_CHARACTERS = 600;
const LIVE_ROWS = 2;

/** A model's reasoning: its latest words while it lasts, and its first ones afterwards. */
export class Reasoning {
  #start = "";
  #latest = "";

  add(text: string): void {
    this.#start += text.slice(0, KEPT_CHARACTERS - this.#start.length);
    const latest = this.#latest + text;
    // Cut seldom, since each cut moves the words about.
    this.#latest = latest.length > 2 * KEPT_CHARACTERS ? latest.slice(-KEPT_CHARACTERS) : latest;
  }

  live(columns: number): Line[] {
    const line = lineOf(this.#latest);
    return line ? wrapLine(line, columns, ["  "]).slice(-LIVE_ROWS) : [];
  }

  summary(columns: number): Line[] {
    const line = lineOf(this.#start);
    return line ? [clipLine(line, columns)] : [];
  }
}

function lineOf(text: string): Line | undefined {
  const words = fit(text.replaceAll("**", ""), Number.POSITIVE_INFINITY);
  return words === "" ? undefined : [styled(["dim", "italic"], `∴ ${words}`)];
}
