import { agentsApi } from "./agents/protocol.ts";
import { chatApi } from "./chat/protocol.ts";
import { e2bApi, e2bInside } from "./e2b/protocol.ts";
import { teamGateway } from "./gateway/protocol.ts";
import { mcpApi } from "./mcp/protocol.ts";
import { ownApi } from "./own/protocol.ts";
import type { Protocol } from "./protocol.ts";
import { responsesApi } from "./responses/protocol.ts";
import { prometheus } from "./telemetry/protocol.ts";

export const PROTOCOLS: readonly Protocol[] = [
  ownApi,
  responsesApi,
  agentsApi,
  chatApi,
  e2bApi,
  e2bInside,
  mcpApi,
  teamGateway,
  prometheus,
];

export function protocolAt(path: string): Protocol {
  const fitting = PROTOCOLS.flatMap((protocol) =>
    protocol.prefixes.filter((prefix) => path.startsWith(prefix)).map((prefix) => ({ protocol, prefix })),
  );
  return fitting.toSorted((a, b) => b.prefix.length - a.prefix.length)[0]?.protocol ?? ownApi;
}
