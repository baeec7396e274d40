import { lineWidth } from "../lines/wrap.ts";
import { type Line, styled } from "../terminal.ts";

const OPENING = /^( *)(`{3,}(?!.*`)|~{3,})(.*)$/s;
const RULE_COLUMNS = 40;

/** A block of code that has not been closed. */
export interface Fence {
  readonly marker: string;
  readonly indent: number;
  readonly info: string;
  readonly language: string;
  /** See `highlightLine`. */
  readonly context: string;
}

export function fenceBegunBy(text: string): Fence | undefined {
  const [, spaces = "", marker, rest = ""] = OPENING.exec(text) ?? [];
  const info = rest.trim();
  const language = /^[\w+#-]*/.exec(info)?.[0] ?? "";
  return marker ? { marker, indent: spaces.length, info, language, context: "" } : undefined;
}

export function closes({ marker, indent }: Fence, text: string): boolean {
  const other = fenceBegunBy(text);
  return other?.info === "" && other.marker.startsWith(marker) && other.indent < indent + 4;
}

export function withoutIndent({ indent }: Fence, text: string): string {
  return text.slice(Math.min(indent, text.search(/[^ ]|$/)));
}

/** What stands above and below code. */
export function fenceRule(info: string, columns: number): Line {
  const label = info && `── ${info} `;
  const length = Math.min(columns, RULE_COLUMNS) - lineWidth([label]);
  return [styled("dim", label + "─".repeat(Math.max(0, length)))];
}
