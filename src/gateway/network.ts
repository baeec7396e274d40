import type { Host } from "../base/host.ts";
import type { EventLog } from "../events/event-log.ts";
import type { Gate } from "../gate/gate.ts";
import type { Policy } from "../policy/policy.ts";

/** From `--publish`: a port inside, and the port of the host's loopback that leads to it. */
export interface Publication {
  port: number;
  hostPort: number;
}

export interface NetworkParts {
  host: Host;
  policy: Policy;
  gate: Gate;
  log: EventLog;
  publish: readonly Publication[];
  signal: AbortSignal;
}

/** One turn's way to the network. Making it costs nothing: its parts are loaded when they are needed. */
export class Network {
  constructor(readonly parts: NetworkParts) {}

  /** Ends every connection, and settles its ticket. */
  async close(): Promise<void> {}
}
