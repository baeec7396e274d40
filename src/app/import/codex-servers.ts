import * as z from "zod";
import { offeredName, prefixOf } from "../../tools/mcp/names.ts";
import { unconvertible } from "./ledger.ts";
import { SWITCHED_OFF } from "./reasons.ts";
import type { Scope } from "./scope.ts";
import { type ForeignServer, type Servers, serverName } from "./servers.ts";
import { shaped, textList, textMap } from "./shapes.ts";

const serverSchema = z.looseObject({
  command: z.string().optional(),
  args: textList,
  env: textMap,
  env_vars: textList,
  cwd: z.string().optional(),
  url: z.string().optional(),
  bearer_token_env_var: z.string().optional(),
  http_headers: textMap,
  env_http_headers: textMap,
  enabled: z.boolean().optional(),
  enabled_tools: textList,
  disabled_tools: textList,
  tool_timeout_sec: z.number().optional(),
  default_tools_approval_mode: z.string().optional(),
  tools: z.record(z.string(), z.object({ approval_mode: z.string().optional() })).optional(),
});

type Server = z.infer<typeof serverSchema>;

export function importCodexServer(
  scope: Scope,
  servers: Servers,
  source: string,
  name: string,
  entry: unknown,
) {
  servers.import(scope, source, name, () => {
    const server = shaped(source, entry, serverSchema, [name]);
    if (server.enabled === false) throw unconvertible(SWITCHED_OFF);
    if (server.cwd !== undefined) throw unconvertible("It sets cwd, and a server starts in the project.");
    scope.ledger.skipOthers(source, `MCP server ${name}: `, server, serverSchema.shape);
    importToolRules(scope, source, name, server);
    return { ...reachOf(server), tools: server.enabled_tools, timeout_seconds: server.tool_timeout_sec };
  });
}

function reachOf(server: Server): ForeignServer {
  const { command, args = [], env_vars = [], env_http_headers = {}, bearer_token_env_var: bearer } = server;
  const reference = (variable: string) => `\${${variable}}`;
  if (command !== undefined) {
    const passed = Object.fromEntries(env_vars.map((variable) => [variable, reference(variable)]));
    return { command: [command, ...args], env: { ...passed, ...server.env } };
  }
  const headers = { ...server.http_headers };
  for (const [header, variable] of Object.entries(env_http_headers)) headers[header] = reference(variable);
  if (bearer) headers.Authorization = `Bearer ${reference(bearer)}`;
  return { url: server.url, headers };
}

function importToolRules(scope: Scope, source: string, name: string, server: Server): void {
  const modes = Object.entries({
    "*": { approval_mode: server.default_tools_approval_mode },
    ...server.tools,
  });
  const asking = modes.filter(
    ([, { approval_mode = "auto" }]) => !["auto", "approve"].includes(approval_mode),
  );
  const lists = { deny: server.disabled_tools ?? [], ask: asking.map(([tool]) => tool) };
  for (const [verdict, tools] of Object.entries(lists)) {
    for (const tool of tools) {
      const rule = tool === "*" ? `${prefixOf(serverName(name))}*` : offeredName(serverName(name), tool);
      const item = { source, item: `${verdict} ${rule}`, restricts: true };
      scope.ledger.record(item, () => scope.addRules(["tools", verdict], [rule]));
    }
  }
}
