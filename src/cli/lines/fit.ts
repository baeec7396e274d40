import type StringWidth from "string-width";
import { printableLine } from "../../base/control-characters.ts";

/** The library is slow to load, and plain text does not need it. */
export function widthOf(text: string): number {
  if (/^[ -~·…✓✗○◷▸█░•◦│─┼☐›∴└⊘⠀-⣿]*$/.test(text)) return text.length;
  const stringWidth: typeof StringWidth = require("string-width").default;
  return stringWidth(text);
}

/** One printable line of exactly this many columns. */
export function padTo(text: string, columns: number): string {
  const line = fit(text, columns);
  return line + " ".repeat(Math.max(0, columns - widthOf(line)));
}

/** One printable line of at most this many columns. */
export function fit(text: string, columns: number): string {
  const line = printableLine(
    text
      .slice(0, 4 * columns + 4)
      .replace(/\s+/g, " ")
      .trim(),
  );
  if (widthOf(line) <= columns) return line;
  let kept = "";
  let width = 0;
  for (const character of line) {
    width += widthOf(character);
    if (width >= columns) break;
    kept += character;
  }
  return `${kept}…`;
}
