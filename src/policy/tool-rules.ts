import type { Layer, Policy, Ruling } from "./policy.ts";
import { BRANCH_TOOL, PULL_REQUEST_TOOL } from "./proposal-tools.ts";
import { type Part, partsOf } from "./shell/parts.ts";
import { compilePattern, possibleMatch, prefixReading, shellPatternOf } from "./shell/pattern.ts";
import { type Entry, matchesWildcard, WildcardSet } from "./wildcards.ts";

/** It only shows the person a list. */
export const TASKS_TOOL = "update_tasks";

/** It shows the person a frame, and waits for their answer. */
export const FRAME_TOOL = "ui_present";

export const CODE_TOOL_NAMES = [
  "find_symbol",
  "find_references",
  "find_callers",
  "impact",
  "repo_map",
  "ast_query",
] as const;

/** The tools that show the project's files, and do nothing else. */
export const FILE_READING_TOOLS = ["read_file", "glob", "grep", ...CODE_TOOL_NAMES];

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
  TASKS_TOOL,
  FRAME_TOOL,
  ...CODE_TOOL_NAMES,
  BRANCH_TOOL,
  PULL_REQUEST_TOOL,
] as const;
export type ToolName = (typeof TOOL_NAMES)[number];

/** How the tools of MCP servers, of `http_tools` and of plugins begin, and the name that rules have for writing a bucket folder. */
export const TOOL_PREFIXES = {
  mcp: "mcp__",
  http: "http__",
  plugin: "plugin__",
  bucket: "bucket__",
} as const;

export function isOfExtension(name: string): boolean {
  return Object.values(TOOL_PREFIXES).some((prefix) => name.startsWith(prefix));
}

export function matchesTool(pattern: string, name: string): boolean {
  return matchesWildcard(pattern, name);
}

/** A pattern that can match no tool is a typing mistake, and would be a rule that never applies. */
export function isToolPattern(pattern: string): boolean {
  if (!/^[\w*-]{1,128}$/.test(pattern)) return false;
  return isOfExtension(pattern) || TOOL_NAMES.some((name) => matchesTool(pattern, name));
}

/** What the rules can see of a call. A shell call has a `command`: a script, or the words of one program. */
export interface ToolCall {
  name: string;
  command?: string | readonly string[];
}

/** What one layer says of a call, or of one part of its command. */
export interface Finding {
  layer: Layer;
  part: Part | undefined;
  ruling: Ruling;
  /** The rule that decided, as it was written. There is none where the layer's default did. */
  rule?: string;
}

type List = Ruling["verdict"];
const RESTRICTIONS = ["deny", "ask"] as const;
type Restriction = (typeof RESTRICTIONS)[number];
type Compiled = Record<List, { names: WildcardSet; commands: WildcardSet }>;

const compiledLayers = new WeakMap<Layer, Compiled>();

function compiled(layer: Layer): Compiled {
  const known = compiledLayers.get(layer);
  if (known) return known;
  const { deny, ask, allow } = layer.rules.tools ?? {};
  const lists = {
    deny: compile(deny, { isWide: true }),
    ask: compile(ask, { isWide: true }),
    allow: compile(allow, { isWide: false }),
  };
  compiledLayers.set(layer, lists);
  return lists;
}

/** A wide list, which is one that restricts, also reads `git commit:*` as other agents would. */
function compile(rules: readonly string[] | undefined, { isWide }: { isWide: boolean }): Compiled[List] {
  const [names, commands]: [Entry[], Entry[]] = [[], []];
  for (const [index, rule] of (rules ?? []).entries()) {
    const pattern = shellPatternOf(rule);
    if (pattern === undefined) names.push({ pieces: rule.split("*"), index });
    // No command escapes `shell(*)`, not even one that cannot be parsed.
    else if (pattern === "*") names.push({ pieces: ["shell"], index });
    else {
      const other = isWide ? prefixReading(pattern) : undefined;
      const readings = other === undefined ? [pattern] : [pattern, other];
      commands.push(...readings.flatMap(compilePattern).map((pieces) => ({ pieces, index })));
    }
  }
  return { names: new WildcardSet(names), commands: new WildcardSet(commands) };
}

function hasCommandRules(layer: Layer, lists: readonly List[] = ["deny", "ask", "allow"]): boolean {
  return lists.some((list) => compiled(layer)[list].commands.entries.length > 0);
}

function restriction(verdict: Restriction, subject: string, source: string, more = ""): Ruling {
  const reason = `${subject} ${verdict === "deny" ? "is denied" : "needs approval"}${more}`;
  return { verdict, reason, source };
}

function cite(layer: Layer, list: List, { index }: Entry) {
  return { rule: layer.rules.tools?.[list]?.[index] ?? "", source: layer.placeOf(["tools", list, index]) };
}

type Judgement = Pick<Finding, "ruling" | "rule">;

function restrictedByRule(layer: Layer, name: string, part: Part | undefined): Judgement | undefined {
  const lists = compiled(layer);
  for (const list of RESTRICTIONS) {
    const named = lists[list].names.match(name);
    let entry = named;
    for (const reading of part?.readings ?? []) entry ??= lists[list].commands.match(reading);
    if (!entry) continue;
    const { rule, source } = cite(layer, list, entry);
    if (named) return { rule, ruling: restriction(list, name, source) };
    return { rule, ruling: restriction(list, "the command", source, ` by the rule "${rule}"`) };
  }
  return undefined;
}

function inDoubt(layer: Layer, part: Part): Judgement | undefined {
  for (const list of RESTRICTIONS) {
    const entry = possibleMatch(compiled(layer)[list].commands, part);
    if (!entry) continue;
    const { rule, source } = cite(layer, list, entry);
    const doubt = `: ${part.label} cannot be checked against the rule "${rule}"`;
    return { rule, ruling: restriction("ask", "the command", source, doubt) };
  }
  return undefined;
}

function allowedOrDefault(layer: Layer, name: string, part: Part | undefined): Judgement {
  const { names, commands } = compiled(layer).allow;
  const entry = (part && !part.isUnknown ? commands.match(part.text) : undefined) ?? names.match(name);
  if (entry) {
    const { rule, source } = cite(layer, "allow", entry);
    return { rule, ruling: { verdict: "allow", source } };
  }
  const verdict = layer.rules.tools?.default ?? "allow";
  if (verdict === "allow" || part?.isTransparent) return { ruling: { verdict: "allow" } };
  // A card would show just what the call does. A rule that names it still holds.
  if (verdict === "ask" && (name === TASKS_TOOL || name === FRAME_TOOL))
    return { ruling: { verdict: "allow" } };
  const source = layer.placeOf(["tools", "default"]);
  if (!part || !hasCommandRules(layer)) return { ruling: restriction(verdict, name, source) };
  return { ruling: restriction(verdict, "the command", source, `: no rule allows ${part.label}`) };
}

/** Reasons quote no argument, since they are stored even when transcripts are off. */
function judge(layer: Layer, name: string, part: Part | undefined): Judgement {
  const certain = restrictedByRule(layer, name, part);
  if (certain) return certain;
  const otherwise = allowedOrDefault(layer, name, part);
  // A doubt must not turn what the default denies into a question.
  if (!part || otherwise.ruling.verdict === "deny") return otherwise;
  return inDoubt(layer, part) ?? otherwise;
}

/** Each layer judges each part alone, so none can lift another's rule. */
export function findings({ layers }: Policy, name: string, parts: readonly Part[]): Finding[] {
  const found: Finding[] = [];
  // A command that does nothing is still a call, and so falls under a default.
  for (const part of parts.every(({ isTransparent }) => isTransparent) ? [...parts, undefined] : parts) {
    for (const layer of layers) {
      if (!layer.rules.tools) continue;
      const { ruling, rule } = judge(layer, name, part);
      found.push({ layer, part, ruling, rule });
    }
  }
  return found;
}

export function strictest(found: readonly Finding[]): Ruling {
  const first = (verdict: List) => found.find(({ ruling }) => ruling.verdict === verdict && ruling.source);
  return (first("deny") ?? first("ask") ?? first("allow"))?.ruling ?? { verdict: "allow" };
}

export function decideCall(policy: Policy, { name, command }: ToolCall): Ruling {
  const isParsed = command !== undefined && policy.layers.some((layer) => hasCommandRules(layer));
  return strictest(findings(policy, name, isParsed ? partsOf(command) : []));
}

/** Whether some call of this tool could be allowed, or asked about. */
export function mayBeCalled(policy: Policy, name: string): boolean {
  return findings(policy, name, []).every(({ layer, ruling, rule }) => {
    if (ruling.verdict !== "deny") return true;
    return rule === undefined && name === "shell" && hasCommandRules(layer, ["allow", "ask"]);
  });
}
