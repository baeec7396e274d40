import { basename, join } from "node:path";
import * as z from "zod";
import type { AgentFile } from "../../agents/schema.ts";
import { parseMarkdownFile } from "../../base/config/front-matter.ts";
import { FILE_READING_TOOLS, isOfExtension, TASKS_TOOL } from "../../policy/tool-rules.ts";
import { convertRule, nativeTools, splitRule } from "./claude-rules.ts";
import { unconvertible } from "./ledger.ts";
import { MODELS_DIFFER } from "./reasons.ts";
import type { Scope } from "./scope.ts";
import { addSubagent } from "./subagents.ts";

/** A list, or names apart by commas or spaces. */
const toolList = z.union([
  z.array(z.string()),
  z.string().transform((text): string[] => text.match(/[^\s,(]+(\([^)]*\))?/g) ?? []),
]);

const frontMatterSchema = z.looseObject({
  name: z.string().optional(),
  description: z.string(),
  tools: toolList.nullish(),
  disallowedTools: toolList.nullish(),
  permissionMode: z.string().optional(),
  maxTurns: z.number().optional(),
  model: z.string().optional(),
  color: z.unknown().optional(),
});

const READING_TOOLS = [...FILE_READING_TOOLS, "web_fetch", "skill", TASKS_TOOL];

export function importClaudeAgents(scope: Scope, folder: string): void {
  const { ledger, reader } = scope;
  for (const path of reader.list(folder, ".md")) {
    const source = join(folder, path);
    ledger.record({ source, item: `agent ${basename(path, ".md")}` }, () => {
      const { value, body } = parseMarkdownFile(source, reader.bytes(source), frontMatterSchema);
      const { name = basename(path, ".md"), description, model = "inherit", permissionMode } = value;
      const definition = { description, instructions: body, ...restrictionsOf(scope, source, value) };
      const changed = addSubagent(scope, name, definition);
      if (definition.tools?.some(isOfExtension)) {
        const reason = "A child agent has only the servers in its own file. Copy them to its mcp_servers.";
        ledger.skip({ source, item: "its MCP tools" }, reason);
      }
      if (model !== "inherit") ledger.skip({ source, item: `model ${model}` }, MODELS_DIFFER);
      if (permissionMode && permissionMode !== "plan") {
        const item = {
          source,
          item: `permissionMode ${permissionMode}`,
          restricts: permissionMode !== "bypassPermissions",
        };
        ledger.skip(item, "A child agent is under its parent's policy.");
      }
      ledger.skipOthers(source, "", value, frontMatterSchema.shape, "hooks" in value);
      return changed;
    });
  }
}

function restrictionsOf(
  { ledger }: Scope,
  source: string,
  value: z.infer<typeof frontMatterSchema>,
): AgentFile {
  const convert = (entries: string[], restricts: boolean) =>
    entries.flatMap(
      (entry) =>
        ledger.attempt({ source, item: `tool ${entry}`, restricts }, () => toolRules(entry, restricts)) ?? [],
    );
  const allow = value.tools ? [...new Set(convert(value.tools, false))] : undefined;
  const deny = convert(value.disallowedTools ?? [], true);
  const tools = allow && [...new Set(allow.map((rule) => rule.replace(/\(.*/s, "")))];
  const onlyReads = value.permissionMode === "plan" || tools?.every((tool) => READING_TOOLS.includes(tool));
  const policy: AgentFile["policy"] = {};
  if (allow?.some((rule) => rule.includes("("))) policy.tools = { default: "deny", allow };
  if (deny.length > 0) policy.tools = { ...policy.tools, deny };
  if (value.maxTurns) policy.limits = { max_steps: value.maxTurns };
  return {
    mode: onlyReads ? "read_only" : undefined,
    tools,
    policy: policy.tools || policy.limits ? policy : undefined,
  };
}

function toolRules(entry: string, restricts: boolean): string[] {
  const { tool, argument } = splitRule(entry);
  if (argument === undefined) return nativeTools(tool);
  if (tool !== "Bash") throw unconvertible("Among an agent's tools, only the shell takes an argument.");
  return convertRule(entry, restricts ? "deny" : "allow").rules;
}
