import { type Line, type Span, spanText, withText } from "../terminal.ts";

/** Makes lines of spans that may hold line breaks. */
export function splitLines(spans: readonly Span[]): Line[] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    const parts = spanText(span).split("\n");
    for (const [index, part] of parts.entries()) {
      if (index > 0) lines.push([]);
      if (part !== "") lines.at(-1)?.push(withText(span, part));
    }
  }
  return lines;
}
