import type { Glance } from "../../../app/workflows/watch.ts";
import { formatDollars, formatDuration, formatTokens } from "../../../display/figures.ts";
import { fit } from "../../lines/fit.ts";
import { type Output, styled } from "../../terminal.ts";
import { formatCost, spinnerAt } from "../format.ts";
import { Pace } from "./pace.ts";
import { formatLeft } from "./step-line.ts";
import { treeLines } from "./tree.ts";

export const REDRAW_MS = 200;

/** The footer, an empty line on each side of the panel, and the heading above it. */
const OTHER_ROWS = 4;

/** What it has spent, against each ceiling that it has. */
export function spendingOf({ usage, budget }: Pick<Glance, "usage" | "budget">): string[] {
  const [cost, tokens] = (["max_cost_usd", "max_tokens"] as const).map((wanted) =>
    budget.find(({ setting }) => setting === wanted),
  );
  const used = usage.input_tokens + usage.output_tokens;
  const parts = [];
  if (cost || used > 0) parts.push(formatCost(usage) + (cost ? ` of ${formatDollars(cost.value)}` : ""));
  if (tokens || used > 0)
    parts.push(`${formatTokens(used)}${tokens ? ` of ${formatTokens(tokens.value)}` : ""} tokens`);
  return parts;
}

/** A run's tree and its totals, redrawn in place. */
export class Panel {
  readonly #pace = new Pace();
  #redraws = 0;

  constructor(private readonly out: Output) {}

  draw(glance: Glance, elapsedMs: number, extras: { lead?: string; activities?: Map<string, string> }): void {
    const nowMs = Date.now();
    const leftMs = this.#pace.leftMs(glance, nowMs);
    // A line that reached the last column might wrap.
    const columns = this.out.columns - 1;
    const canvas = { columns, rows: Math.max(1, this.out.rows - OTHER_ROWS), nowMs, leftMs, ...extras };
    const tree = treeLines(glance, { ...canvas, spinner: spinnerAt(this.#redraws++) });
    const [cost, ...tokens] = spendingOf(glance);
    const hasMore = glance.steps.some(({ state }) => state === "pending");
    const left =
      leftMs.size > 0 && `${hasMore ? "at least" : "about"} ${formatLeft(Math.max(...leftMs.values()))} left`;
    const footer = [extras.lead, formatDuration(elapsedMs), cost, left, ...tokens]
      .filter(Boolean)
      .join(" · ");
    const lines = [...tree, [styled("dim", fit(footer, columns))]];
    this.out.panel(lines.slice(0, Math.max(0, this.out.rows - 2)));
  }
}
