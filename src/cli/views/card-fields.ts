import { visibleLine } from "../../base/control-characters.ts";
import { widthOf } from "../lines/fit.ts";
import { graphemes, graphemeWidth } from "../lines/graphemes.ts";
import { type Line, type Style, styled } from "../terminal.ts";

const STARTS = styled("dim", "  ┆ ");
const GOES_ON = styled("dim", "  ↳ ");
const MARK_COLUMNS = 4;
/** Longer JSON would run to pages if each value had a line. */
const SPREAD_CHARACTERS_MAX = 2000;
const COLOURS = new Map<string, Style>([
  ["old_text", "red"],
  ["new_text", "green"],
]);

/** Every field of a call in full. Each row is marked as the call's, so that none can pose as the card's own. */
export function fieldLines(input: unknown, columns: number): Line[] {
  if (typeof input !== "object" || input === null) return [[styled("dim", "The call's text was not kept.")]];
  return Object.entries(input).flatMap(([field, value]): Line[] => {
    if (value === undefined) return [];
    const colour = COLOURS.get(field);
    const coloured = (text: string) => (colour ? styled(colour, text) : text);
    const label = `${visibleLine(field)}:`;
    const fits = (text: string) => text.length <= columns && widthOf(`  ${label} ${text}`) <= columns;
    const lines = textOf(value, fits).split("\n").map(visibleLine);
    const [first = ""] = lines;
    if (lines.length === 1 && fits(first)) return [[styled("dim", `  ${label}`), coloured(` ${first}`)]];
    const room = columns - MARK_COLUMNS;
    return [
      ...rowsOf(label, room).map((row, index) => [index === 0 ? "  " : GOES_ON, styled("dim", row)]),
      ...lines.flatMap((line) =>
        rowsOf(line, room).map((row, index) => [index === 0 ? STARTS : GOES_ON, coloured(row)]),
      ),
    ];
  });
}

function textOf(value: unknown, fits: (text: string) => boolean): string {
  if (typeof value === "string") return value;
  const json = JSON.stringify(value);
  return fits(json) || json.length > SPREAD_CHARACTERS_MAX ? json : JSON.stringify(value, null, 2);
}

/** Unlike a wrap between words, this drops no space: one may be all that parts two arguments. */
function rowsOf(text: string, columns: number): string[] {
  if (text.length * 2 <= columns) return [text];
  const rows: string[] = [];
  let [row, width] = ["", 0];
  for (const grapheme of graphemes(text)) {
    if (row !== "" && width + graphemeWidth(grapheme) > columns) {
      rows.push(row);
      [row, width] = ["", 0];
    }
    row += grapheme;
    width += graphemeWidth(grapheme);
  }
  return [...rows, row];
}
