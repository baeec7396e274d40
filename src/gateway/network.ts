import type { Host } from "../base/host.ts";
import type { EventLog } from "../events/event-log.ts";
import type { Gate } from "../gate/gate.ts";
import { grantsNetwork } from "../policy/network/lists.ts";
import type { Policy } from "../policy/policy.ts";
import type { Dialler } from "./dialler.ts";
import type { Entrance } from "./entrance.ts";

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

const NOTHING_TO_PUBLISH =
  "--publish does nothing with --no-sandbox: a server that a command starts is on this machine already.";

/** One turn's way to the network. Making it costs nothing: its parts are loaded when they are needed. */
export class Network {
  #dialler: Promise<Dialler> | undefined;
  #entrance: Entrance | undefined;

  constructor(readonly parts: NetworkParts) {}

  /** Whether anything could come in or go out. */
  get isWanted(): boolean {
    return this.parts.publish.length > 0 || grantsNetwork(this.parts.policy);
  }

  dialler(): Promise<Dialler> {
    this.#dialler ??= import("./dialler.ts").then(({ Dialler }) => new Dialler(this.parts));
    return this.#dialler;
  }

  /** Opens the published ports, and gives what the turn's sandbox is to be built with. */
  async entrance(sandboxed: boolean): Promise<Pick<Entrance, "doors" | "equip">> {
    if (!sandboxed) {
      if (this.parts.publish.length > 0) this.parts.log.warn(NOTHING_TO_PUBLISH);
      return { doors: [], equip: (spec) => spec };
    }
    const { Entrance } = await import("./entrance.ts");
    this.#entrance = new Entrance(this.parts, () => this.dialler());
    await this.#entrance.publish();
    return this.#entrance;
  }

  /** Ends every connection, and settles its ticket. */
  async close(): Promise<void> {
    this.#entrance?.close();
    await (await this.#dialler)?.close();
  }
}
