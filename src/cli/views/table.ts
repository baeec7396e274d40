import { fit } from "../lines/fit.ts";
import { named, type Output, styled } from "../terminal.ts";

export type Column<Row> = [title: string, cell: (row: Row) => string];

const LAST_COLUMNS_MIN = 16;

/**
 * The last column takes what room is left. The others go from the most needed to the least, since a narrow
 * window loses them from the end. Output that is piped has no window, and loses nothing.
 */
export function showTable<Row>(
  out: Output,
  rows: readonly Row[],
  columns: readonly Column<Row>[],
  lastMin = LAST_COLUMNS_MIN,
): void {
  const room = out.isTerminal ? out.columns : Number.POSITIVE_INFINITY;
  let lines = ["", ...rows.map(() => "")];
  for (const [position, [title, cell]] of columns.slice(0, -1).entries()) {
    const cells = [title, ...rows.map(cell)];
    const width = cells.reduce((widest, text) => Math.max(widest, text.length), 0) + 2;
    if (position > 0 && (lines[0]?.length ?? 0) + width + lastMin > room) break;
    lines = lines.map((line, index) => line + cells[index]?.padEnd(width));
  }
  const [heading = "", ...starts] = lines;
  const [title, cell] = columns.at(-1) as Column<Row>;
  out.line(styled("dim", heading + title));
  for (const [index, row] of rows.entries()) {
    out.line(named(starts[index] ?? ""), fit(cell(row), room - heading.length - 1));
  }
}
