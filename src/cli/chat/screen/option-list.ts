import { lineWidth } from "../../lines/wrap.ts";
import { type Line, styled } from "../../terminal.ts";
import type { Option } from "../screen.ts";
import { Scroll } from "./layout.ts";

const SHOWN_MAX = 8;

/** Options, one of which is highlighted. */
export class OptionList<Value> {
  readonly #scroll = new Scroll();
  #index = 0;

  constructor(readonly options: readonly Option<Value>[]) {}

  get highlighted(): Option<Value> | undefined {
    return this.options[this.#index];
  }

  move(step: 1 | -1): void {
    this.#index = (this.#index + step + this.options.length) % (this.options.length || 1);
  }

  lines(rows: number): Line[] {
    const total = this.options.length;
    if (total === 0) return [[styled("dim", "  Nothing matches.")]];
    const hasCount = total > Math.min(rows, SHOWN_MAX) && rows > 2;
    const height = Math.min(hasCount ? rows - 1 : rows, SHOWN_MAX);
    const top = this.#scroll.topFor(this.#index, height, total);
    const shown = this.options.slice(top, top + height);
    const width = Math.max(...shown.map(({ label, note }) => (note ? lineWidth([label]) : 0)));
    const lines = shown.map(({ label, note }, offset): Line => {
      const name = top + offset === this.#index ? styled(["bold", "cyan"], `▸ ${label}`) : `  ${label}`;
      return note ? [name, " ".repeat(width - lineWidth([label]) + 2), styled("dim", note)] : [name];
    });
    return hasCount ? [...lines, [styled("dim", `  ${this.#index + 1} of ${total}`)]] : lines;
  }
}
