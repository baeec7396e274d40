import * as z from "zod";
import { importRule } from "./claude-settings.ts";
import { unconvertible } from "./ledger.ts";
import { SWITCHED_OFF } from "./reasons.ts";
import type { Scope } from "./scope.ts";
import type { Servers } from "./servers.ts";
import { shaped, textList, textMap } from "./shapes.ts";

const serverSchema = z.looseObject({
  type: z.string().optional(),
  command: z.string().optional(),
  args: textList,
  env: textMap,
  url: z.string().optional(),
  headers: textMap,
  disabled: z.boolean().optional(),
});

/** `.mcp.json`, the top of `.claude.json`, and each project in that. */
export const serverListSchema = z.object({
  mcpServers: z.record(z.string(), z.unknown()).optional(),
  allowedTools: textList,
  disabledMcpjsonServers: textList,
  disabledMcpServers: textList,
});

export const stateSchema = serverListSchema.extend({
  projects: z.record(z.string(), z.unknown()).optional(),
});

export function importClaudeServers(
  scope: Scope,
  servers: Servers,
  source: string,
  list: z.infer<typeof serverListSchema> = {},
  disabled: readonly string[] = [],
): void {
  for (const [name, entry] of Object.entries(list.mcpServers ?? {})) {
    servers.import(scope, source, name, () => {
      const server = shaped(source, entry, serverSchema, [name]);
      const { type = "stdio", command, args = [], env, url, headers } = server;
      if (server.disabled || disabled.includes(name)) throw unconvertible(SWITCHED_OFF);
      if (!["stdio", "http", "streamable-http"].includes(type)) {
        throw unconvertible("Paddock speaks only stdio and streamable HTTP. See if the server offers one.");
      }
      scope.ledger.skipOthers(source, `MCP server ${name}: `, server, serverSchema.shape);
      return command === undefined ? { url, headers } : { command: [command, ...args], env };
    });
  }
  if (scope.kind === "local")
    for (const rule of list.allowedTools ?? []) importRule(scope, source, "allow", rule);
}
