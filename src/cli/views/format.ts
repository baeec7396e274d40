import stringWidth from "string-width";
import { printableLine } from "../../base/control-characters.ts";
import type { Usage } from "../../events/schema.ts";

export function formatDuration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 10) return `${(milliseconds / 1000).toFixed(1)} s`;
  return seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatCost({ cost_usd, estimated }: Usage): string {
  if (cost_usd === null) return "price unknown";
  const amount = `$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 0.1 ? 4 : 2)}`;
  return estimated && cost_usd > 0 ? `about ${amount}` : amount;
}

function formatTokens(tokens: number): string {
  return tokens < 1000 ? String(tokens) : `${(tokens / 1000).toFixed(1)}k`;
}

export function formatUsage(usage: Usage): string {
  const cached = usage.cache_read_tokens > 0 ? ` (${formatTokens(usage.cache_read_tokens)} cached)` : "";
  const tokens = `${formatTokens(usage.input_tokens)} tokens in${cached}, ${formatTokens(usage.output_tokens)} out`;
  return `${tokens}${usage.estimated ? " (estimated)" : ""}, ${formatCost(usage)}`;
}

/** One printable line of at most this many columns. */
export function fit(text: string, columns: number): string {
  const line = printableLine(
    text
      .slice(0, 4 * columns + 4)
      .replace(/\s+/g, " ")
      .trim(),
  );
  // Measuring is slow to start, and plain ASCII does not need it.
  const widthOf = (piece: string) => (/^[ -~]*$/.test(piece) ? piece.length : stringWidth(piece));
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

export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace("T", " ");
}
