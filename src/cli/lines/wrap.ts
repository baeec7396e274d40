import { printableLine } from "../../base/control-characters.ts";
import type { Line, Output, Span, Style } from "../terminal.ts";
import { graphemes, graphemeWidth } from "./graphemes.ts";

const TAB_COLUMNS = 4;

/** A grapheme as it is shown. */
interface Cell {
  text: string;
  width: number;
  style: Style | readonly Style[] | undefined;
}

/** Tabs become spaces and control characters are spelt out, so that what is measured is what is shown. */
export function shownGrapheme(grapheme: string, column: number): string {
  return grapheme === "\t" ? " ".repeat(TAB_COLUMNS - (column % TAB_COLUMNS)) : printableLine(grapheme);
}

function cellsOf(line: Line, columnsMax = Number.POSITIVE_INFINITY): Cell[] {
  const cells: Cell[] = [];
  let column = 0;
  for (const span of line) {
    const { text, style } = typeof span === "string" ? { text: span, style: undefined } : span;
    for (const grapheme of graphemes(text)) {
      const shown = shownGrapheme(grapheme, column);
      for (const part of shown === grapheme ? [grapheme] : shown) {
        const width = graphemeWidth(part);
        cells.push({ text: part, width, style });
        column += width;
      }
      if (column > columnsMax) return cells;
    }
  }
  return cells;
}

function lineOf(cells: readonly Cell[]): Span[] {
  const runs: Array<Omit<Cell, "width">> = [];
  for (const { text, style } of cells) {
    const last = runs.at(-1);
    if (last && last.style === style) last.text += text;
    else runs.push({ text, style });
  }
  return runs.map(({ text, style }) => (style ? { text, style } : text));
}

export function totalWidth(cells: readonly Pick<Cell, "width">[]): number {
  return cells.reduce((sum, cell) => sum + cell.width, 0);
}

export function lineWidth(line: Line): number {
  return totalWidth(cellsOf(line));
}

/** What does not fit is replaced by an ellipsis. */
export function clipLine(line: Line, columns: number): Line {
  const cells = cellsOf(line, columns);
  let width = totalWidth(cells);
  if (width <= columns) return lineOf(cells);
  if (columns < 1) return [];
  while (width >= columns) width -= cells.pop()?.width ?? 0;
  return lineOf([...cells, { text: "…", width: 1, style: cells.at(-1)?.style }]);
}

/**
 * Where the row that begins at `start` ends: at a space, or beside a wide character, since Chinese and Japanese
 * have no spaces. A word longer than the row is cut. A row always takes something.
 */
export function rowEnd(cells: readonly Omit<Cell, "style">[], start: number, room: number): number {
  let width = 0;
  let hasWord = false;
  let lastBreak: number | undefined;
  for (let index = start; index < cells.length; index++) {
    const cell = cells[index] as Cell;
    const previous = cells[index - 1];
    if (hasWord && (previous?.text === " " || previous?.width === 2 || cell.width === 2)) lastBreak = index;
    width += cell.width;
    if (width > room && index > start) return cell.text === " " ? index : (lastBreak ?? index);
    hasWord ||= cell.text !== " ";
  }
  return cells.length;
}

/** At least one line, each of which fits. `indent` starts all but the first, unless it would leave little room. */
export function wrapLine(line: Line, columns: number, indent: Line = []): Line[] {
  const cells = cellsOf(line);
  const wanted = cellsOf(indent);
  const margin = totalWidth(wanted) * 4 <= columns * 3 ? wanted : [];
  const rows: Line[] = [];
  let start = 0;
  do {
    const lead = rows.length > 0 ? margin : [];
    const end = rowEnd(cells, start, columns - totalWidth(lead));
    const row = cells.slice(start, end);
    if (end < cells.length) while (row.at(-1)?.text === " ") row.pop();
    rows.push(lineOf([...lead, ...row]));
    start = end;
    while (cells[start]?.text === " ") start++;
  } while (start < cells.length);
  return rows;
}

/** Broken between words for a terminal that has `margin` columns in use. A pipe gets the line whole. */
export function wrapped(out: Output, line: Line, margin = 0): Line[] {
  return out.isTerminal ? wrapLine(line, out.columns - margin) : [line];
}

export function showWrapped(out: Output, line: Line): void {
  for (const row of wrapped(out, line)) out.line(...row);
}
