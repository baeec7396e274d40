import { graphemeWidth } from "../../lines/graphemes.ts";
import { rowEnd, shownGrapheme, totalWidth } from "../../lines/wrap.ts";
import { type Line, type Span, styled } from "../../terminal.ts";
import type { Unit } from "./units.ts";

interface Cell {
  text: string;
  width: number;
  span: Span;
}

/** A row on the screen. It has a cell for each unit from `start` on, and for the end of a line. */
export interface Row {
  start: number;
  cells: Cell[];
}

export interface Place {
  row: number;
  column: number;
}

/** Where the cursor stands after a line's last unit. */
const LINE_END: Cell = { text: "", width: 0, span: "" };

function cellOf(unit: Unit, column: number): Cell {
  if (typeof unit !== "string") {
    return { text: unit.label, width: unit.label.length, span: styled("cyan", unit.label) };
  }
  const text = shownGrapheme(unit, column);
  return { text, width: graphemeWidth(text), span: text };
}

/** Wraps by word. The last column is kept for the space at a break, and for the cursor. */
export function editorRows(units: readonly Unit[], columns: number): Row[] {
  const rows: Row[] = [];
  for (let start = 0; start <= units.length; ) {
    const cells: Cell[] = [];
    for (let column = 0; (units[start + cells.length] ?? "\n") !== "\n"; ) {
      const cell = cellOf(units[start + cells.length] as Unit, column);
      cells.push(cell);
      column += cell.width;
    }
    cells.push(LINE_END);
    for (let from = 0; from < cells.length; ) {
      let end = rowEnd(cells, from, columns - 1);
      if (cells[end]?.text === " " && totalWidth(cells.slice(from, end)) < columns) end++;
      rows.push({ start: start + from, cells: cells.slice(from, end) });
      from = end;
    }
    start += cells.length;
  }
  return rows;
}

export function rowLine(row: Row): Line {
  return row.cells.map((cell) => cell.span);
}

export function placeOf(rows: readonly Row[], index: number): Place {
  const row = rows.findLastIndex(({ start }) => start <= index);
  const { start, cells } = rows[row] as Row;
  return { row, column: totalWidth(cells.slice(0, index - start)) };
}

/** The unit of a row that is at this column, or else its last. */
export function indexAt({ start, cells }: Row, column: number): number {
  let reached = 0;
  for (const [offset, { width }] of cells.entries()) {
    reached += width;
    if (reached > column) return start + offset;
  }
  return start + cells.length - 1;
}
