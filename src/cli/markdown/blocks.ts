import { LIMITS } from "../../base/limits.ts";
import { highlightLine } from "../../display/highlight.ts";
import { clipLine, lineWidth } from "../lines/wrap.ts";
import type { Line } from "../terminal.ts";
import { begunBy, type Container, marginOf, stayIn } from "./containers.ts";
import { closes, type Fence, fenceBegunBy, fenceRule, withoutIndent } from "./fence.ts";
import { beginsTable, proseLines } from "./prose.ts";

const HEADING = /^ {0,3}#{1,6}(?: |$)/;
/** A paragraph is printed in parts of this many lines, so that little of it is ever live. */
const PARAGRAPH_LINES = 8;

/**
 * Turns Markdown into lines, a line of source at a time. Lists, quotes and fences have no bound on their length,
 * so they are followed here, and only the prose within them is held back for the lexer.
 */
export class Blocks {
  private open: readonly Container[] = [];
  /** How many of those have had their first line. */
  private drawn = 0;
  private prose: readonly string[] = [];
  private fence: Fence | undefined;
  /** What stands between the last line that was given and the next. */
  private gap: "start" | "none" | "blank" = "start";

  /** The fields are replaced and never changed, so a copy can be fed without harm to this one. */
  copy(): Blocks {
    return Object.assign(new Blocks(), this);
  }

  /** The lines that this one finishes. `isRest` is for the later parts of a line that was too long. */
  add(line: string, columns: number, isRest = false): Line[] {
    const { kept, text } = isRest ? { kept: this.open, text: line } : stayIn(this.open, line);
    const stays = kept.length === this.open.length;
    // Code that strays left of its list item is still code.
    const isInFence = stays || this.open[kept.length]?.indent !== undefined;
    if (this.fence && isInFence) return this.code(this.fence, text, columns, isRest);
    if (isRest) return this.addProse(text, columns);

    const { begun, text: content } = begunBy(text, kept.length);
    const fence = fenceBegunBy(content);
    const isBlank = content.trim() === "";
    const isHeading = HEADING.test(content);
    if (stays && begun.length === 0 && !fence && !isBlank && !isHeading)
      return this.addProse(content, columns);

    const lines = this.end(columns);
    this.open = [...kept, ...begun];
    this.drawn = Math.min(this.drawn, kept.length);
    if ((isHeading || (isBlank && begun.length === 0)) && this.gap === "none") this.gap = "blank";
    if (fence) return [...lines, ...this.beginFence(fence, columns)];
    if (!isBlank) this.prose = [content];
    return lines;
  }

  /** Finishes the block that is open. */
  end(columns: number): Line[] {
    if (this.fence) {
      this.fence = undefined;
      return [fenceRule("", columns)];
    }
    const { prose } = this;
    this.prose = [];
    if (prose.length === 0) return this.bareMarks(columns);
    return this.inMargin(columns, (room) => proseLines(prose, room));
  }

  /** What `end` would give, as far as it is worth showing before its time. */
  unfinished(columns: number, rows: number): Line[] {
    if (this.fence) return [];
    const heading = this.tableHeading();
    if (heading.length > 0 && this.prose.length > rows) {
      this.prose = [...heading, ...this.prose.slice(heading.length - rows)];
    }
    return this.end(columns);
  }

  private addProse(text: string, columns: number): Line[] {
    const heading = this.tableHeading();
    const length = this.prose.reduce((sum, line) => sum + line.length + 1, text.length);
    const isFull =
      heading.length > 0
        ? length > LIMITS.markdownTableCharacters || this.prose.length >= LIMITS.markdownTableRows
        : length > LIMITS.markdownLineCharacters || this.prose.length >= PARAGRAPH_LINES;
    const mustEnd =
      isFull && this.prose.length > 0 && !(heading.length === 0 && beginsTable(this.prose.at(-1), text));
    const lines = mustEnd ? this.end(columns) : [];
    this.prose = [...(mustEnd ? heading : this.prose), text];
    return lines;
  }

  /** The first two rows of a table that the prose holds. */
  private tableHeading(): readonly string[] {
    const rule = this.prose.findIndex((line, index) => index > 0 && beginsTable(this.prose[index - 1], line));
    return rule > 0 ? this.prose.slice(rule - 1, rule + 1) : [];
  }

  private beginFence(fence: Fence, columns: number): Line[] {
    const lines = [...this.bareMarks(columns), ...this.takeGap(columns), fenceRule(fence.info, columns)];
    this.fence = fence;
    return lines;
  }

  /** Code has no margin and is not wrapped, so that it can be copied. */
  private code(fence: Fence, text: string, columns: number, isRest: boolean): Line[] {
    if (!isRest && closes(fence, text)) return this.end(columns);
    const code = isRest ? text : withoutIndent(fence, text);
    const { line, context } = highlightLine(fence.language, fence.context, code);
    this.fence = { ...fence, context };
    return [line];
  }

  /** The marks of items that have no text of their own. */
  private bareMarks(columns: number): Line[] {
    return this.drawn < this.open.length ? this.inMargin(columns, () => [[]]) : [];
  }

  private inMargin(columns: number, render: (room: number) => Line[]): Line[] {
    const fitted = (drawn: number) => clipLine(marginOf(this.open, drawn), Math.floor(columns * 0.6));
    const [first, rest] = [fitted(this.drawn), fitted(this.open.length)];
    const gap = this.takeGap(columns);
    this.drawn = this.open.length;
    const lines = render(columns - lineWidth(rest));
    return [...gap, ...lines.map((line, index) => [...(index === 0 ? first : rest), ...line])];
  }

  private takeGap(columns: number): Line[] {
    const { gap } = this;
    this.gap = "none";
    if (gap !== "blank") return [];
    const around = this.open.slice(0, this.drawn);
    const isQuoted = around.some(({ indent }) => indent === undefined);
    return [isQuoted ? clipLine(marginOf(around, this.drawn), columns) : []];
  }
}
