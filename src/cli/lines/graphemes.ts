import { widthOf } from "./fit.ts";

/** Each of these is a grapheme of one column, so the first picture loads no Unicode tables. */
const PLAIN = /^[\n -~·…•›↑↓▸✓✗○●─-▟⠀-⣿]*$/;
/** Node 20's segmenter takes time in the square of a text's length, so it is given a piece at a time. */
const PIECE_LENGTH = 256;
const WIDTHS_KEPT = 10_000;

let segmenter: Intl.Segmenter | undefined;
const widths = new Map<string, number>();

/** What a person takes for single characters. */
export function graphemes(text: string): string[] {
  if (PLAIN.test(text)) return text.split("");
  segmenter ??= new Intl.Segmenter();
  const found: string[] = [];
  for (let start = 0; start < text.length; ) {
    const piece = Array.from(segmenter.segment(text.slice(start, start + PIECE_LENGTH)), (it) => it.segment);
    // The cut may have fallen inside the last, or inside a surrogate pair that belongs to the one before it.
    const whole = start + PIECE_LENGTH < text.length && piece.length > 2 ? piece.slice(0, -2) : piece;
    for (const grapheme of whole) {
      found.push(grapheme);
      start += grapheme.length;
    }
  }
  return found;
}

export function graphemeWidth(grapheme: string): number {
  if (PLAIN.test(grapheme)) return grapheme.length;
  let width = widths.get(grapheme);
  if (width === undefined) {
    if (widths.size >= WIDTHS_KEPT) widths.clear();
    width = widthOf(grapheme);
    widths.set(grapheme, width);
  }
  return width;
}
