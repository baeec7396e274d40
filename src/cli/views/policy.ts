import { relative } from "node:path";
import type { CheckedFile, PolicyCheck } from "../../app/policy/check.ts";
import type { Cited, Explanation } from "../../app/policy/explain.ts";
import type { TrustReview } from "../../app/policy/trust.ts";
import { beneath } from "../../base/paths.ts";
import type { Distrust } from "../../policy/policy.ts";
import { describeShared } from "../../policy/shared/facts.ts";
import { named, type Output, type Span, styled } from "../terminal.ts";

export const STATUSES: Record<Distrust | "trusted", string> = {
  trusted: "trusted",
  untrusted: "not trusted",
  changed: "changed since it was trusted",
  added: "added since the project was trusted",
  unpinnable: "in the project, outside .paddock/agents",
};
const VERDICTS: Record<Cited["verdict"], Span> = {
  allow: styled("green", "allow"),
  ask: styled("yellow", "ask  "),
  deny: styled("red", "deny "),
};
const KEY_WIDTH = 23;
const VALUE_WIDTH = 28;

/** Nothing is cut to fit: the part that was cut could be the part that matters. */
export function showCheck(out: Output, check: PolicyCheck): void {
  const { project, layers, agents, rules, refused_runtimes, can_run } = check;
  const short = (path: string) => beneath(project, path) ?? path;
  const showFile = ({ kind, file, distrust, shared }: CheckedFile) => {
    const standing = distrust ? styled("yellow", `restricts only: ${STATUSES[distrust]}`) : "has standing";
    out.line(`  ${kind.padEnd(KEY_WIDTH)}`, named(short(file)), "  ", standing);
    if (shared) out.line(" ".repeat(KEY_WIDTH + 2), named(describeShared(shared), "dim"));
  };
  out.line(styled("bold", "Layers"));
  if (layers.length === 0) out.line("  None but the built-in policy. `paddock init` writes a starter.");
  layers.forEach(showFile);
  if (agents.length > 0) out.line(styled("bold", "The project's agents"));
  agents.forEach(showFile);
  out.line(styled("bold", "Rules"));
  for (const { key, value, source } of rules) {
    const text = [value].flat().join(", ") || "(nothing)";
    out.line(`  ${key.padEnd(KEY_WIDTH)}`, named(text.padEnd(VALUE_WIDTH)), " ", named(short(source), "dim"));
  }
  if (refused_runtimes.length > 0) out.line(styled("bold", "Refused runtimes"));
  for (const { name, reason, source } of refused_runtimes) {
    out.line(`  ${name.padEnd(KEY_WIDTH)}`, named(reason), " ", named(`(${short(source)})`, "dim"));
  }
  const coversAll = (list: string) =>
    rules.some(({ key, value }) => key === `network.${list}` && /^\*(:|$)/.test(String(value)));
  const isClosed = !coversAll("allow") && !coversAll("ask");
  out.line("Secret files are hidden too", isClosed ? ", and a host that no rule names is closed." : ".");
  out.line(
    can_run
      ? "The policy is valid."
      : styled("yellow", "The files are well formed, but no run can start here."),
  );
}

export function showExplanation(out: Output, explanation: Explanation): void {
  const { verdict, action, rule, source, parts, notes } = explanation;
  out.line(VERDICTS[verdict], " ", named(action, "bold"));
  if (explanation.verdict !== "allow") out.line("  Why:  ", named(explanation.reason));
  if (rule !== undefined) out.line("  Rule: ", named(rule));
  out.line("  From: ", named(source ?? "the built-in policy, since no rule restricts it"));
  if (parts.length > 1) {
    out.line("  Parts:");
    for (const part of parts) {
      const cited = part.source ? `  ${part.rule ?? "the default"}, ${part.source}` : "";
      out.line("    ", VERDICTS[part.verdict], " ", named(part.part), named(cited, "dim"));
    }
  }
  for (const note of notes) out.line("  Note: ", named(note));
}

export function showTrustReview(out: Output, { project, files, removed, hash }: TrustReview): void {
  for (const { file, target, status, grants, settings } of files) {
    const link = target === file ? "" : ` (a link to ${target})`;
    out.line(named(relative(project, file), "bold"), named(link), `: ${STATUSES[status]}`);
    if (grants.length === 0) out.line("  It grants nothing.");
    for (const { key, value } of grants) out.line(`  ${key.padEnd(KEY_WIDTH)}`, named(value));
    if (settings.length > 0) out.line("  Whenever this agent is named, trusted or not, it sets:");
    for (const { key, value } of settings) out.line(`  ${key.padEnd(KEY_WIDTH)}`, named(value));
    if (settings.some(({ key }) => key === "env")) {
      out.line("  A variable such as BASH_ENV runs code that shell rules do not see.");
    }
  }
  for (const file of removed)
    out.line(named(relative(project, file), "bold"), ": removed since it was trusted");
  if (files.length > 0) out.line(`Hash, for --trust: ${hash}`);
}
