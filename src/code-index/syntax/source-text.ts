import { isUtf8 } from "node:buffer";
import { decodeText, detectEncoding, looksBinary } from "../../base/encodings.ts";
import { LIMITS } from "../../base/limits.ts";

export type SkipReason = "huge" | "binary" | "encoding" | "minified" | "too complex" | "unreadable";

/** A file is minified if most of it, and more than a page, is in lines that nobody would write. */
const LONG_LINE = 1000;
const PAGE = 4000;

export function sourceTextOf(bytes: Uint8Array): { text: string } | { skipped: SkipReason } {
  if (bytes.length > LIMITS.codeFileBytes) return { skipped: "huge" };
  if (detectEncoding(bytes) === "utf-8") {
    if (looksBinary(bytes)) return { skipped: "binary" };
    if (!isUtf8(bytes)) return { skipped: "encoding" };
  }
  const text = decodeText(bytes);
  return isMinified(text) ? { skipped: "minified" } : { text };
}

function isMinified(text: string): boolean {
  const starts = [...lineStartsOf(text), text.length];
  const lengths = starts.map((start, index) => start - (starts[index - 1] ?? 0));
  const long = lengths.reduce((sum, length) => (length > LONG_LINE ? sum + length : sum), 0);
  return long > Math.max(PAGE, text.length * 0.8);
}

export function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}
