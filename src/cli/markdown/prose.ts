import type { MarkedToken, Tokens } from "marked";
import { LIMITS } from "../../base/limits.ts";
import { wrapLine } from "../lines/wrap.ts";
import { type Line, type Style, styled } from "../terminal.ts";
import { inlineLines } from "./inline.ts";
import { blockTokens } from "./lexer.ts";
import { tableLines } from "./table.ts";

const HEADINGS: Style[][] = [
  ["bold", "underline", "magenta"],
  ["bold", "magenta"],
];
const TABLE_RULE = /^[ \t|:-]+$/;

/** Whether these lines begin a table. Each row costs as much as its headings do, so those are bounded. */
export function beginsTable(headings = "", rule = ""): boolean {
  if (headings.length > LIMITS.markdownHeadingCharacters || !TABLE_RULE.test(rule)) return false;
  const columns = cellsIn(headings);
  return rule.includes("|") && columns === cellsIn(rule) && columns <= LIMITS.markdownTableColumns;
}

function cellsIn(row: string): number {
  return row
    .trim()
    .replace(/\\.|^\||\|$/g, "")
    .split("|").length;
}

/** Lines with no blank one, list, quote or fence among them: paragraphs, headings, rules and tables. */
export function proseLines(source: readonly string[], columns: number): Line[] {
  return blockTokens(source.join("\n")).flatMap((token) => {
    if (token.type === "hr") return [[styled("dim", "─".repeat(columns))]];
    if (token.type === "table" && isDrawable(token)) return tableLines(token, columns);
    return textLines(token).flatMap((line) => wrapLine(line, columns));
  });
}

/** The lexer drops the cells of a row that outnumber the headings. */
function isDrawable({ raw, header }: Tokens.Table): boolean {
  const rows = raw.split("\n");
  return beginsTable(rows[0], rows[1]) && rows.every((row) => cellsIn(row) <= header.length);
}

function textLines(token: MarkedToken): Line[] {
  if (token.type === "heading") return inlineLines(token.text, HEADINGS[token.depth - 1] ?? ["bold"]);
  const text = token.raw.trimEnd().replace(/^\n+/, "");
  if (text === "") return [];
  return token.type === "code" ? text.split("\n").map((line) => [line]) : inlineLines(text);
}
