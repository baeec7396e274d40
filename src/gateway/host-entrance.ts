import { randomBytes } from "node:crypto";
import { formatDestination } from "../base/addresses.ts";
import { PaddockError } from "../base/errors.ts";
import { forwardsOf } from "../policy/network/forwards.ts";
import type { SandboxSpec } from "../sandbox/backend.ts";
import { Callers, type Serve } from "./callers.ts";
import type { Dialler } from "./dialler.ts";
import { withProxy } from "./environment.ts";
import type { EntranceParts } from "./network.ts";

/**
 * For a sandbox with no loopback of its own, which is let connect to these ports of the host's alone. So can any
 * other user of the machine, and each service must ask for a token.
 */
export class HostEntrance {
  readonly doors = [];
  readonly #ports: number[] = [];
  readonly #credentials = `paddock:${randomBytes(24).toString("hex")}`;
  readonly #callers: Callers;
  #proxy: Promise<number> | undefined;
  #proxyPort = 0;

  constructor(
    private readonly parts: EntranceParts,
    dialler: () => Promise<Dialler>,
    private readonly listen: (serve: Serve) => Promise<number>,
  ) {
    this.#callers = new Callers(dialler, parts.keyring, this.#credentials);
    for (const { value, source } of forwardsOf(parts.policy)) {
      parts.log.warn(
        `${source}: ${formatDestination(value)} is not forwarded, since Seatbelt has no loopback of its own. Go through the proxy, as with curl --noproxy "".`,
      );
    }
  }

  async addDoor(serve: Serve): Promise<number> {
    const port = await this.listen(async (socket) => this.#callers.accept(socket, serve));
    this.#ports.push(port);
    return port;
  }

  readonly equip = (spec: SandboxSpec): SandboxSpec => ({
    ...withProxy(spec, this.#proxyPort, this.parts, this.#credentials),
    hostPorts: [...this.#ports],
  });

  async open(): Promise<void> {
    if (this.parts.publish.length > 0) {
      throw new PaddockError(
        "refused",
        "No port can be published: under Seatbelt, which has no loopback of its own, a command cannot listen.",
        "Publish none, or run Paddock in a Linux virtual machine.",
      );
    }
    this.#proxy ??= this.addDoor(this.#callers.serveProxy);
    this.#proxyPort = await this.#proxy;
  }

  close(): void {
    this.#callers.close();
  }
}
