// Claude Code's permission rules. An allow is never made wider; a deny or an ask may be.

import { join } from "node:path";
import { prefixReading } from "../../policy/shell/pattern.ts";
import { FILE_READING_TOOLS, TASKS_TOOL, TOOL_PREFIXES } from "../../policy/tool-rules.ts";
import { offeredName, prefixOf } from "../../tools/mcp/names.ts";
import { holdsCredential } from "./credentials.ts";
import { unconvertible } from "./ledger.ts";
import { HOLDS_CREDENTIAL } from "./reasons.ts";
import type { Verdict } from "./scope.ts";

/** The native tools that do what each of its own does. */
const TOOLS = new Map(
  Object.entries({
    Bash: ["shell"],
    Read: ["read_file"],
    Glob: ["glob"],
    LS: ["glob"],
    Grep: ["grep"],
    Edit: ["edit_file"],
    MultiEdit: ["edit_file"],
    Write: ["write_file"],
    WebFetch: ["web_fetch"],
    Task: ["delegate"],
    Agent: ["delegate"],
    Skill: ["skill"],
    TodoWrite: [TASKS_TOOL],
  }),
);

/** In a rule, these two stand for their whole kind. */
const KINDS = new Map([
  ["Read", FILE_READING_TOOLS],
  ["Edit", ["edit_file", "write_file"]],
]);

const WRITING = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

export interface Conversion {
  key: [section: "tools" | "files" | "network", list: string];
  rules: string[];
}

export function splitRule(rule: string): { tool: string; argument: string | undefined } {
  const [, tool = rule.trim(), argument] = /^([^(]+)\((.*)\)$/s.exec(rule.trim()) ?? [];
  return { tool, argument: argument === "*" || argument === "" ? undefined : argument };
}

export function nativeTools(tool: string): string[] {
  if (tool === "*") return [tool];
  if (tool.startsWith(TOOL_PREFIXES.mcp)) return mcpTools(tool);
  const native = TOOLS.get(tool);
  if (!native) throw unconvertible("Paddock has no such tool.");
  return native;
}

/**
 * A long name has an alias here. The plain spelling stays too: Claude Code writes a dot as `_`, so the tool's own
 * name is not certain, and a tool whose alias slips past a plain rule is left out.
 */
function mcpTools(rule: string): string[] {
  const [server = "", ...rest] = rule.slice(TOOL_PREFIXES.mcp.length).split("__");
  if (server.includes("*")) return [rule];
  const tool = rest.length === 0 ? "*" : rest.join("__");
  const alias = tool.includes("*") ? prefixOf(server) + tool : offeredName(server, tool);
  return [...new Set([`${TOOL_PREFIXES.mcp}${server}__${tool}`, alias])];
}

/** An allow must name its tool, or its server, and brackets must hold something. */
function isIgnoredAllow(rule: string, tool: string): boolean {
  return rule.trim().endsWith("()") || (tool.includes("*") && !/^mcp__[^*]+__/.test(tool));
}

/** `settingsFolder` is given for the user's own settings, where a path with one slash may start there. */
export function convertRule(rule: string, verdict: Verdict, settingsFolder?: string): Conversion {
  const { tool, argument } = splitRule(rule);
  const ofTools = (rules: string[]): Conversion => ({ key: ["tools", verdict], rules });
  if (verdict === "allow" && isIgnoredAllow(rule, tool))
    throw unconvertible("Claude Code allows nothing by such a rule.");
  if (argument === undefined) return ofTools(KINDS.get(tool) ?? nativeTools(tool));
  if (tool === "Bash") return ofTools([shellRule(argument, verdict)]);
  if (tool === "WebFetch" && argument.startsWith("domain:")) {
    return { key: ["network", verdict], rules: [argument.slice("domain:".length)] };
  }
  if (tool !== "Read" && !WRITING.includes(tool)) {
    throw unconvertible("Paddock's rules for this tool take no argument.");
  }
  if (/^(\.?\/)?\*\*$/.test(argument) && verdict !== "deny") return convertRule(tool, verdict);
  if (verdict === "allow") throw unconvertible("A tool cannot be allowed for some paths only.");
  const list = tool === "Read" ? "deny" : "read_only";
  if (verdict === "ask") throw unconvertible(`A path cannot ask. Consider files.${list}.`);
  return { key: ["files", list], rules: pathPatterns(argument, settingsFolder) };
}

function shellRule(pattern: string, verdict: Verdict): string {
  if (holdsCredential(pattern)) throw unconvertible(HOLDS_CREDENTIAL);
  const quoted = pattern.match(/"[^"]*"|'[^']*'/g) ?? [];
  if (verdict === "allow" && quoted.some((text) => text.includes("*"))) {
    throw unconvertible("Paddock drops quotes, so the * in them would allow more.");
  }
  if (verdict === "allow" && /\*.*:\*$/s.test(pattern)) {
    throw unconvertible("Before :*, Claude Code takes a * literally, and here it would allow more.");
  }
  return `shell(${prefixReading(pattern) ?? pattern})`;
}

function pathPatterns(path: string, settingsFolder: string | undefined): string[] {
  if (path.startsWith("//")) return [path.slice(1)];
  if (!path.startsWith("/")) return [path];
  // One slash is not the host's root, but it is so often meant to be that both are covered.
  return settingsFolder === undefined ? [path] : [path, join(settingsFolder, path)];
}
