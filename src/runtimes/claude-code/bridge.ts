import { DAY_MS } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import type { BridgeAddress } from "../bridge/bridge.ts";
import type { Launch } from "../external/driver.ts";
import { BRIDGE_TOKEN_VARIABLE } from "../external/variables.ts";

const CALL_MS = String(LIMITS.bridgeCallDays * DAY_MS);

/** Safe mode drops every MCP server, the bridge too. Without it, these and the empty setting sources do its work. */
const SWITCHED_ON = [
  "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
  "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS",
  "CLAUDE_CODE_DISABLE_WORKFLOWS",
  "CLAUDE_CODE_SKIP_PLUGIN_MCP_SERVERS",
  // It would send a slow call to the background, and answer without it.
  "CLAUDE_CODE_DISABLE_MCP_TASK_BACKGROUND",
];

export function bridgeLaunch(bridge: BridgeAddress): Launch {
  // Claude Code fills the variable in, so the token is in no argument.
  const headers = { Authorization: `Bearer \${${BRIDGE_TOKEN_VARIABLE}}` };
  const entries = bridge.servers.map(({ name, url }) => [
    name,
    { type: "http", url, headers, alwaysLoad: true },
  ]);
  return {
    args: ["--mcp-config", JSON.stringify({ mcpServers: Object.fromEntries(entries) })],
    env: {
      ...Object.fromEntries(SWITCHED_ON.map((name) => [name, "1"])),
      [BRIDGE_TOKEN_VARIABLE]: bridge.token,
      MCP_TOOL_TIMEOUT: CALL_MS,
      CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: CALL_MS,
    },
  };
}
