import type { Layer, Policy, Rule, Ruling } from "./policy.ts";

/** The names that tool rules may use. Every runtime's tools map onto these. */
export const TOOL_NAMES = [
  "read_file",
  "write_file",
  "edit_file",
  "glob",
  "grep",
  "shell",
  "web_fetch",
  "delegate",
  "skill",
  "ui_present",
  "find_symbol",
  "find_references",
  "find_callers",
  "impact",
  "repo_map",
  "ast_query",
] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

/** `*` stands for any run of characters. */
export function matchesTool(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  return new RegExp(`^${pattern.replace(/\*+/g, ".*")}$`).test(name);
}

/** A pattern that can match no tool is a typing mistake, and would be a rule that never applies. */
export function isToolPattern(pattern: string): boolean {
  if (!/^[\w*-]{1,128}$/.test(pattern)) return false;
  return pattern.startsWith("mcp__") || TOOL_NAMES.some((name) => matchesTool(pattern, name));
}

type Verdict = "deny" | "ask" | "allow";
const STRICTEST_FIRST = ["deny", "ask", "allow"] as const;

function verdictOf(layer: Layer, name: string): Rule<Verdict> | undefined {
  const { tools } = layer.rules;
  for (const value of STRICTEST_FIRST) {
    const index = tools?.[value]?.findIndex((pattern) => matchesTool(pattern, name)) ?? -1;
    if (index === -1) continue;
    return value === "allow" ? undefined : { value, source: layer.placeOf(["tools", value, index]) };
  }
  if (tools?.default === undefined || tools.default === "allow") return undefined;
  return { value: tools.default, source: layer.placeOf(["tools", "default"]) };
}

/** What the rules can see of a call. A shell call has a `command`: a script, or the words of one program. */
export interface ToolCall {
  name: string;
  command?: string | readonly string[];
}

/** Each layer judges alone, so none can lift another's rule. */
export function decideCall({ layers }: Policy, { name }: ToolCall): Ruling {
  const restrictions = layers.map((layer) => verdictOf(layer, name));
  const rule =
    restrictions.find((each) => each?.value === "deny") ?? restrictions.find((each) => each !== undefined);
  if (!rule) return { verdict: "allow" };
  if (rule.value === "ask") return { verdict: "ask", reason: `${name} needs approval`, source: rule.source };
  return { verdict: "deny", reason: `${name} is denied`, source: rule.source };
}

/** Whether some call of this tool could be allowed, or asked about. */
export function mayBeCalled(policy: Policy, name: string): boolean {
  return decideCall(policy, { name }).verdict !== "deny";
}
