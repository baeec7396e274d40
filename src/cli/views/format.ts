import { beneath } from "../../base/paths.ts";
import { formatPrice, formatTokens } from "../../display/figures.ts";
import type { Usage } from "../../events/schema.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

export function spinnerAt(tick: number): string {
  return SPINNER.charAt(Math.floor(tick) % SPINNER.length);
}

export function formatCost({ cost_usd, estimated }: Usage): string {
  return formatPrice(cost_usd, estimated);
}

export function formatUsage(usage: Usage): string {
  const cached = usage.cache_read_tokens > 0 ? ` (${formatTokens(usage.cache_read_tokens)} cached)` : "";
  const tokens = `${formatTokens(usage.input_tokens)} tokens in${cached}, ${formatTokens(usage.output_tokens)} out`;
  return `${tokens}${usage.estimated ? " (estimated)" : ""}, ${formatCost(usage)}`;
}

export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace("T", " ");
}

export function withTilde(path: string, userHome: string): string {
  const inHome = beneath(userHome, path);
  return inHome ? `~/${inHome}` : path;
}
