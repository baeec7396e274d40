// How one step reads, in the tree and in the plain log.

import { HOUR_MS } from "../../../base/day.ts";
import { listSome } from "../../../base/wording.ts";
import { formatCount, formatDollars, formatDuration, formatTokens } from "../../../display/figures.ts";
import type { StepNode } from "../../../workflows/step-tree.ts";
import { type Span, type Style, styled } from "../../terminal.ts";
import { localTime } from "../format.ts";

const MARKS: Record<StepNode["state"], [Style, string]> = {
  pending: ["dim", "○"],
  running: ["cyan", "▸"],
  waiting: ["yellow", "◷"],
  interrupted: ["yellow", "!"],
  completed: ["green", "✓"],
  skipped: ["dim", "-"],
  failed: ["red", "✗"],
  refused: ["red", "✗"],
  limit: ["yellow", "✗"],
  cancelled: ["yellow", "-"],
};

const STATE_WORDS: Partial<Record<StepNode["state"], string>> = {
  interrupted: "interrupted",
  skipped: "skipped",
  failed: "failed",
  refused: "refused",
  limit: "at a limit",
  cancelled: "cancelled",
};

const ASKS = {
  human: "waits for an answer",
  approval: "waits for permission",
  repeat: "was interrupted, and waits for your choice",
};

/** A shorter time is not worth its room. */
const TIME_SHOWN_MIN_MS = 50;

export function markOf({ state }: StepNode, spinner?: string): Span {
  const [style, mark] = MARKS[state];
  return styled(style, state === "running" ? (spinner ?? mark) : mark);
}

/** The most needed first, since a narrow window loses the end. */
export function factsOf(node: StepNode, nowMs: number, leftMs?: number): string[] {
  const { state, attempt, items, spent, error } = node;
  // A fan-out's or a sub-workflow's error is that of a step in it.
  const ownError = error && !items && !node.steps && state !== "cancelled" && state !== "running";
  const facts = [
    items && `${formatCount(items.done + items.failed)}/${formatCount(items.total)}`,
    items?.failed && `${formatCount(items.failed)} failed`,
    items?.waiting && `${formatCount(items.waiting)} waiting`,
    !(state === "failed" && (ownError || items?.failed)) && STATE_WORDS[state],
    node.waiting && waitOf(node.waiting, nowMs),
    leftMs !== undefined && `${formatLeft(leftMs)} left`,
    attempt > 1 && `attempt ${attempt}`,
    spent?.tokens &&
      (spent.cost_usd > 0 ? formatDollars(spent.cost_usd) : `${formatTokens(spent.tokens)} tokens`),
    timeOf(node, nowMs),
    ownError && error.message,
  ];
  return facts.filter((fact): fact is string => typeof fact === "string");
}

/** Rounded, so that it does not flicker or seem exact. */
export function formatLeft(ms: number): string {
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds < 90) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : formatDuration(ms);
}

function timeOf({ state, started_at, ended_at }: StepNode, nowMs: number): string | undefined {
  if (!started_at || (!ended_at && state !== "running")) return undefined;
  const ms = (ended_at ? Date.parse(ended_at) : nowMs) - Date.parse(started_at);
  return ms < TIME_SHOWN_MIN_MS ? undefined : formatDuration(ms);
}

function waitOf(
  { reason, until = "", signal, approvals = [] }: NonNullable<StepNode["waiting"]>,
  nowMs: number,
): string {
  const leftMs = Date.parse(until) - nowMs;
  const isFar = leftMs > HOUR_MS;
  switch (reason) {
    case "timer":
      if (leftMs <= 0) return "is due";
      return isFar ? `waits until ${localTime(until)}` : `waits ${formatLeft(leftMs)} more`;
    case "retry":
      return leftMs <= 0 ? "is due to retry" : `retries in ${formatLeft(leftMs)}`;
    case "signal":
      return `waits for the signal ${signal}${until ? ` until ${localTime(until)}` : ""}`;
    default:
      return approvals.length === 0 ? "has its answer" : `${ASKS[reason]} · approval ${listSome(approvals)}`;
  }
}
