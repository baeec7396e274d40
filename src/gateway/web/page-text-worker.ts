// A worker thread that turns one page into text.
import { parentPort, workerData } from "node:worker_threads";
import { convert, type SelectorDefinition } from "html-to-text";
import { LIMITS } from "../../base/limits.ts";

export interface Page {
  html: string;
  url: string;
}

const DEPTH_MAX = 200;
const UNSEEN = ["img", "svg", "script", "style", "template", "iframe", "select", "[hidden]"];

const { html, url }: Page = workerData;

function absolute(link: string): string {
  if (link.startsWith("#")) return link;
  const target = URL.canParse(link, url) ? new URL(link, url) : undefined;
  return target && /^(https?|mailto):$/.test(target.protocol) ? target.href : "";
}

function marked(selector: string, prefix: string): SelectorDefinition {
  return { selector, format: "marked", options: { prefix } };
}

const text = convert(html, {
  wordwrap: false,
  limits: { maxDepth: DEPTH_MAX },
  baseElements: { selectors: ["html"] },
  formatters: {
    marked(element, walk, builder, { prefix }) {
      builder.openBlock({ leadingLineBreaks: 2 });
      builder.addLiteral(prefix ?? "");
      walk(element.children, builder);
      builder.closeBlock({ trailingLineBreaks: 2 });
    },
    cell(element, walk, builder) {
      walk(element.children, builder);
      builder.addInline(" | ");
    },
  },
  selectors: [
    ...UNSEEN.map((selector) => ({ selector, format: "skip" })),
    ...[1, 2, 3, 4, 5, 6].map((level) => marked(`h${level}`, `${"#".repeat(level)} `)),
    marked("title", "Title: "),
    { selector: "a", options: { pathRewrite: absolute, hideLinkHrefIfSameAsText: true } },
    // Cells are not padded into columns, which would cost the model tokens.
    ...["tr", "dt", "dd"].map((selector) => ({
      selector,
      format: "block",
      options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
    })),
    ...["td", "th"].map((selector) => ({ selector, format: "cell" })),
  ],
});
// Links made absolute can be far longer than the page.
const start = text.slice(0, LIMITS.fetchBytes);
parentPort?.postMessage(start.replace(/\n{3,}/g, "\n\n").trim());
