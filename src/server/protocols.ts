import { agentsApi } from "./agents/protocol.ts";
import { chatApi } from "./chat/protocol.ts";
import { ownApi } from "./own/protocol.ts";
import type { Protocol } from "./protocol.ts";
import { responsesApi } from "./responses/protocol.ts";
import { prometheus } from "./telemetry/protocol.ts";

export const PROTOCOLS: readonly Protocol[] = [ownApi, responsesApi, agentsApi, chatApi, prometheus];

export function protocolAt(path: string): Protocol {
  const fitting = PROTOCOLS.filter(({ prefix }) => path.startsWith(prefix));
  return fitting.toSorted((a, b) => b.prefix.length - a.prefix.length)[0] ?? ownApi;
}
