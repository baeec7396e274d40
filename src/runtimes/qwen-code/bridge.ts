import { DAY_MS } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import type { BridgeAddress } from "../bridge/bridge.ts";

/** Qwen starts no configured server in a folder that it does not trust, but takes one that its client adds. */
export function bridgeRequests({ servers, token }: BridgeAddress, sessionId: string) {
  const timeout = LIMITS.bridgeCallDays * DAY_MS;
  const additions = servers.map(({ name, url }) => ({
    method: "qwen/control/session/mcp/runtime-add",
    params: { sessionId, name, config: { httpUrl: `${url}?token=${token}`, timeout, alwaysLoadTools: true } },
  }));
  // Adding a server does not show its tools to the model. This reload does, and has nothing else to change.
  return [...additions, { method: "qwen/control/workspace/model-providers/reload", params: {} }];
}
