// What the chat and the console draw.
import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { MarkdownStream } from "../../../src/cli/markdown/stream.ts";
import { highlightLine, loadHighlighter } from "../../../src/display/highlight.ts";
import { blockTokens } from "../../../web/text/markdown-tokens.ts";
import { Printed } from "../../../web/text/plain.tsx";
import { list, text } from "./sizes.ts";

/** So wide that nothing is wrapped. */
const COLUMNS = 20_000;

function drawn(...source) {
  const stream = new MarkdownStream();
  const lines = [...stream.push(source.join("\n"), COLUMNS), ...stream.end(COLUMNS)];
  return lines.map((line) => line.map((span) => span.text ?? span).join(""));
}

const row = (cells) => `|${cells.join("|")}|`;
const isTable = (headings) =>
  !drawn(row(headings), row(headings.map(() => "-")))
    .join()
    .includes("|");

function isOneTable(length) {
  const start = ["|heading|", "|-|", ...list(10, () => row([text(1000)]))].join("\n");
  const lines = drawn(start, row([text(length - start.length - "\n||".length)]));
  return lines.filter((line) => line.includes("heading")).length === 1;
}

async function isColoured(length) {
  await loadHighlighter();
  return highlightLine("js", "", `//${text(length - 2)}`).line.some(({ style }) => style);
}

const showsWhole = (output) =>
  renderToStaticMarkup(createElement(Printed, { text: output })).includes(output);

export const DISPLAY_SIZES = [
  ["markdownLineCharacters", (n) => drawn(text(n)).length === 1],
  ["markdownLineCharacters", (n) => blockTokens(text(n)) !== undefined],
  ["markdownTableCharacters", isOneTable],
  ["markdownTableColumns", (n) => isTable(list(n))],
  ["markdownHeadingCharacters", (n) => isTable([text(n - "||".length)])],
  [
    "markdownDepth",
    (n) =>
      !drawn(`${"> ".repeat(n)}a`)
        .join()
        .includes(">"),
  ],
  ["markdownDepth", (n) => blockTokens(`${"> ".repeat(n)}a`) !== undefined],
  ["highlightCharacters", isColoured],
  ["consoleMarkdownCharacters", (n) => blockTokens("".padEnd(n, `${text(998)}\n\n`)) !== undefined],
  ["consoleOutputCharacters", (n) => showsWhole(text(n))],
];
