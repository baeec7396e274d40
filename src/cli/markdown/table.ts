import type { Tokens } from "marked";
import { lineWidth, wrapLine } from "../lines/wrap.ts";
import { type Line, styled } from "../terminal.ts";
import { inlineLines } from "./inline.ts";

const DIVIDER = " │ ";
/** A column that is squeezed further is harder to read than a list. */
const COLUMN_MIN = 12;

type Cell = Line[];

/** A grid whose cells wrap, or where that cannot fit, each row as a list of its fields. */
export function tableLines(table: Tokens.Table, columns: number): Line[] {
  const header = table.header.map(({ text }) => inlineLines(text, ["bold"]));
  const rows = table.rows.map((row) => row.map(({ text }) => inlineLines(text)));
  const wanted = header.map((_, index) =>
    Math.max(1, ...[header, ...rows].flatMap((row) => row[index] ?? []).map(lineWidth)),
  );
  const widths = share(wanted, columns - DIVIDER.length * (header.length - 1));
  if (!widths) return recordLines(header, rows, columns);
  const rule = styled("dim", widths.map((width) => "─".repeat(width)).join("─┼─"));
  const drawn = rows.map((row) => rowLines(row, widths, table.align));
  const isRuled = drawn.some((lines) => lines.length > 1);
  const body = drawn.flatMap((lines, index) => (isRuled && index > 0 ? [[rule], ...lines] : lines));
  return [...rowLines(header, widths, table.align), [rule], ...body];
}

/** Narrow columns keep their width, and the wide ones share what is left. */
function share(wanted: readonly number[], room: number): number[] | undefined {
  for (let cap = Math.max(room, COLUMN_MIN); cap >= COLUMN_MIN; cap--) {
    const widths = wanted.map((width) => Math.min(width, cap));
    if (widths.reduce((sum, width) => sum + width) <= room) return widths;
  }
  return undefined;
}

function rowLines(row: readonly Cell[], widths: readonly number[], align: Tokens.Table["align"]): Line[] {
  const cells = widths.map((width, index) => (row[index] ?? []).flatMap((line) => wrapLine(line, width)));
  const height = Math.max(...cells.map((cell) => cell.length));
  return Array.from({ length: height }, (_, level) =>
    widths.flatMap((width, index) => {
      const line = cells[index]?.[level] ?? [];
      const spare = Math.max(0, width - lineWidth(line));
      const before = { left: 0, center: Math.floor(spare / 2), right: spare }[align[index] ?? "left"];
      const after = index === widths.length - 1 ? [] : [" ".repeat(spare - before), styled("dim", DIVIDER)];
      return [" ".repeat(before), ...line, ...after];
    }),
  );
}

function recordLines(header: readonly Cell[], rows: readonly Cell[][], columns: number): Line[] {
  const records = (rows.length > 0 ? rows : [[]]).map((row: readonly Cell[]) =>
    header.flatMap((label, index) => {
      const value = (row[index] ?? []).flatMap((line) => [" ", ...line]);
      return wrapLine([...label.flat(), styled("dim", ":"), ...value], columns, ["  "]);
    }),
  );
  return records.flatMap((record, index) => (index > 0 ? [[], ...record] : record));
}
