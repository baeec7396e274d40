import { LIMITS } from "../../base/limits.ts";
import { count } from "../../base/wording.ts";
import { formatPrice, formatTokens } from "../../display/figures.ts";
import type { SessionAccount } from "./account.ts";
import { inertBlock, inertTitle } from "./inert-text.ts";
import { firstOf } from "./proposal.ts";

export interface Facts extends Pick<SessionAccount, "usage" | "denials"> {
  summary: string;
  session: string;
  checkpoint: string;
  commits: number;
  files: number;
  /** Governing files that are not in it. */
  held: readonly string[];
  closes: readonly number[];
  refs: readonly number[];
}

const TITLE_LENGTH = 72;
const LINE_LENGTH_MAX = 200;
/** With room for the breaks in lines that are wrapped. */
const LIST_LENGTH_MAX = (LIMITS.pullRequestListLines + 5) * LINE_LENGTH_MAX;

export function defaultTitle(session: string, task: string): string {
  const [first = ""] = task.trim().split("\n");
  return inertTitle(first, TITLE_LENGTH) || `Changes of session ${session}`;
}

/** Markdown in which only Paddock's own words are live. */
export function descriptionOf(facts: Facts): string {
  const { summary, held, closes, refs } = facts;
  const issues = [...closes.map((issue) => `Closes #${issue}`), ...refs.map((issue) => `Refs #${issue}`)];
  const parts = [
    issues.join("\n"),
    "## Summary",
    summary.trim() && inertBlock(summary, LIMITS.pullRequestSummaryCharacters),
    `${count(facts.files, "file")} changed, in ${count(facts.commits, "commit")}.`,
    ...(held.length > 0 ? ["These governing files were changed too, and are left out:", listOf(held)] : []),
    ...costAndDenials(facts),
    "---",
    `Paddock session \`${facts.session}\`, audit checkpoint \`${facts.checkpoint}\`.`,
  ];
  return parts.filter(Boolean).join("\n\n");
}

export function costAndDenials({ usage, denials }: Pick<SessionAccount, "usage" | "denials">): string[] {
  const tokens = `${formatTokens(usage.input_tokens)} tokens in, ${formatTokens(usage.output_tokens)} out`;
  const denied = [...denials].map(([text, times]) => (times > 1 ? `${text} (${times} times)` : text));
  return [
    "## Cost",
    `${formatPrice(usage.cost_usd, usage.estimated)} (${tokens})`,
    "## Denials",
    denied.length > 0 ? listOf(denied) : "None.",
  ];
}

function listOf(items: readonly string[]): string {
  const lines = firstOf(items).map((item) => inertTitle(item, LINE_LENGTH_MAX));
  return inertBlock(lines.join("\n"), LIST_LENGTH_MAX);
}
