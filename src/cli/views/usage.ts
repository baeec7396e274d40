import type { UsageReport } from "../../app/sessions/usage.ts";
import { printableLine } from "../../base/control-characters.ts";
import { count } from "../../base/wording.ts";
import type { Grouping } from "../../budget/groupings.ts";
import type { UsageRow } from "../../budget/report.ts";
import { formatDollars, formatTokens, NO_PERSON } from "../../display/figures.ts";
import { padTo } from "../lines/fit.ts";
import { named, type Output, styled } from "../terminal.ts";
import { withTilde } from "./format.ts";

const BAR_COLUMNS = { least: 8, most: 40 };
const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const FIGURES_COLUMNS = 34;

const tokensOf = (row: UsageRow) => row.input_tokens + row.output_tokens;

function bar(share: number, columns: number): string {
  const eighths = Math.ceil(Math.min(1, share) * columns * 8);
  return ("█".repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8]).padEnd(columns);
}

function labelOf(row: UsageRow, by: readonly Grouping[], userHome: string): string {
  const project = row.project && withTilde(row.project, userHome);
  const shown = { ...row, project, person: row.person || NO_PERSON };
  return by.map((grouping) => shown[grouping]).join("  ");
}

function figuresOf(row: UsageRow): [cost: string, rest: string] {
  const cost = row.calls > 0 && row.unpriced_calls === row.calls ? "no price" : formatDollars(row.cost_usd);
  const calls = count(row.calls, "call");
  return [cost.padStart(9), `${formatTokens(tokensOf(row)).padStart(8)} tokens  ${calls}`];
}

/** Bars show cost, or tokens where nothing had one. */
export function showUsageChart(out: Output, report: UsageReport, userHome: string): void {
  const { by, total, since, until } = report;
  const period = (since ? ` since ${since}` : "") + (until ? ` until ${until}` : "");
  if (report.rows.length === 0) out.line(`No model calls${period}.`);
  else {
    out.line(styled("bold", `Usage by ${by.join(", ")}${period}`));
    showBars(out, report, userHome);
  }
  if (total.estimated_calls > 0) {
    out.line(
      styled(
        "dim",
        `Estimated, for want of the provider's figures: ${count(total.estimated_calls, "call")}.`,
      ),
    );
  }
  if (total.unpriced_calls > 0) {
    out.line(
      styled("dim", `Left out of the cost, for want of a price: ${count(total.unpriced_calls, "call")}.`),
    );
  }
  for (const { value, source, spent_usd } of report.today) {
    const share = `${formatDollars(spent_usd)} of ${formatDollars(value)} (${Math.floor((100 * spent_usd) / value)}%)`;
    out.line(`Today (UTC): ${share} under `, named(source, "dim"));
  }
}

function showBars(out: Output, { by, rows, total }: UsageReport, userHome: string): void {
  const sizeOf = total.cost_usd > 0 ? (row: UsageRow) => row.cost_usd : tokensOf;
  const ordered = by[0] === "day" ? rows : rows.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const largest = rows.reduce((most, row) => Math.max(most, sizeOf(row)), 0) || 1;
  const labels = ordered.map((row) => labelOf(row, by, userHome));
  const room = out.columns - FIGURES_COLUMNS - 5;
  const longest = labels.reduce((most, { length }) => Math.max(most, length), "Total".length);
  // Labels that would be cut get a line of their own.
  const areAbove = longest > room - BAR_COLUMNS.least;
  const labelColumns = areAbove ? "Total".length : longest;
  const barColumns = Math.max(1, Math.min(BAR_COLUMNS.most, room - labelColumns));
  for (const [index, row] of ordered.entries()) {
    const [cost, rest] = figuresOf(row);
    const drawn = styled("cyan", bar(sizeOf(row) / largest, barColumns));
    const label = labels[index] ?? "";
    if (areAbove) out.line(named(label));
    out.line(padTo(areAbove ? "" : label, labelColumns), "  ", drawn, cost, styled("dim", rest));
  }
  const [cost, rest] = figuresOf(total);
  out.line(styled("bold", "Total".padEnd(labelColumns + 2 + barColumns) + cost), styled("dim", rest));
}

const CSV_FIGURES = [
  "calls",
  "input_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "cost_usd",
  "estimated_calls",
  "unpriced_calls",
] as const;

function csvText(text: string): string {
  // A spreadsheet would run a cell that starts like a formula.
  const inert = printableLine(text).replace(/^[=+@-]/, "'$&");
  return /[",]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export function showUsageCsv(out: Output, { by, rows }: UsageReport): void {
  out.line([...by, ...CSV_FIGURES].join(","));
  for (const row of rows) {
    const names = by.map((grouping) => csvText(row[grouping] ?? ""));
    // Never with an exponent, which is how JavaScript writes a small cost.
    const figures = CSV_FIGURES.map((figure) => row[figure].toFixed(9).replace(/\.?0+$/, ""));
    out.line([...names, ...figures].join(","));
  }
}
