import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import type { Host } from "../base/host.ts";
import type { EventLog } from "../events/event-log.ts";
import type { Gate } from "../gate/gate.ts";
import { grantsNetwork } from "../policy/network/lists.ts";
import type { Policy } from "../policy/policy.ts";
import type { Serve } from "./callers.ts";
import type { Keyring, KeyringParts } from "./credentials/keyring.ts";
import type { Dialler } from "./dialler.ts";
import type { Entrance } from "./entrance.ts";
import type { HostEntrance } from "./host-entrance.ts";

/** From `--publish`: a port inside, and the port of the host's loopback that leads to it. */
export interface Publication {
  port: number;
  /** Zero for any. It is set to the real one when that is opened. */
  hostPort: number;
}

export interface NetworkParts {
  host: Host;
  policy: Policy;
  gate: Gate;
  log: EventLog;
  publish: readonly Publication[];
  signal: AbortSignal;
  /** The sandbox has no loopback but the host's. */
  sharesHost?: boolean;
}

export interface EntranceParts extends NetworkParts {
  /** Set where the turn has credentials. */
  keyring: Keyring | undefined;
}

const NOTHING_TO_PUBLISH =
  "--publish does nothing with --no-sandbox: a server that a command starts is on this machine already.";

const NO_ENTRANCE: Pick<Entrance, "doors" | "equip"> = { doors: [], equip: (spec) => spec };

/** One turn's way to the network. Making it costs nothing: its parts are loaded when they are needed. */
export class Network {
  #dialler: Promise<Dialler> | undefined;
  #keyring: Promise<Keyring> | undefined;
  #entrance: Entrance | HostEntrance | undefined;
  #annexEntrance: Entrance | HostEntrance | undefined;
  readonly #hostServers: Server[] = [];

  constructor(
    readonly parts: NetworkParts,
    private readonly keyringParts?: KeyringParts,
  ) {}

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
      return NO_ENTRANCE;
    }
    const entrance = await this.#loadEntrance();
    await entrance.open();
    return entrance;
  }

  /** The same for a sandbox beside it, which has neither the published ports nor Paddock's own services. */
  async annexEntrance(sandboxed: boolean): Promise<Pick<Entrance, "doors" | "equip">> {
    if (!sandboxed) return NO_ENTRANCE;
    const make = await this.#entranceMaker();
    this.#annexEntrance ??= make({ ...this.parts, publish: [] });
    await this.#annexEntrance.open();
    return this.#annexEntrance;
  }

  /** Gives the turn's commands a loopback port that leads to `serve`. Call it before their sandbox is built. */
  async listen(sandboxed: boolean, serve: Serve): Promise<number> {
    return sandboxed ? (await this.#loadEntrance()).addDoor(serve) : this.#listenOnHost(serve);
  }

  async #listenOnHost(serve: Serve, allowHalfOpen = false): Promise<number> {
    const { createServer } = await import("node:net");
    const server = createServer({ allowHalfOpen, pauseOnConnect: true, noDelay: true }, (socket) => {
      serve(socket.on("error", () => {})).catch(() => socket.destroy());
    });
    this.#hostServers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  }

  async #loadEntrance(): Promise<Entrance | HostEntrance> {
    const make = await this.#entranceMaker();
    this.#entrance ??= make(this.parts);
    return this.#entrance;
  }

  async #entranceMaker(): Promise<(parts: NetworkParts) => Entrance | HostEntrance> {
    const dialler = () => this.dialler();
    const keyring = await this.#loadKeyring();
    if (this.parts.sharesHost) {
      const { HostEntrance } = await import("./host-entrance.ts");
      return (parts) =>
        new HostEntrance({ ...parts, keyring }, dialler, (serve) => this.#listenOnHost(serve, true));
    }
    const { Entrance } = await import("./entrance.ts");
    return (parts) => new Entrance({ ...parts, keyring }, dialler);
  }

  #loadKeyring(): Promise<Keyring> | undefined {
    const { parts, keyringParts } = this;
    if (!keyringParts) return undefined;
    this.#keyring ??= import("./credentials/keyring.ts").then(({ Keyring }) =>
      Keyring.open({ ...parts, ...keyringParts }),
    );
    return this.#keyring;
  }

  /** Ends every connection, and settles its ticket. */
  async close(): Promise<void> {
    this.#entrance?.close();
    this.#annexEntrance?.close();
    for (const server of this.#hostServers) server.close();
    await (await this.#dialler)?.close();
  }
}
