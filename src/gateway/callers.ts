import type { Socket } from "node:net";
import type { Destination } from "../base/addresses.ts";
import { LIMITS } from "../base/limits.ts";
import { turnAway } from "../sandbox/turn-away.ts";
import type { Keyring } from "./credentials/keyring.ts";
import type { Dialler } from "./dialler.ts";
import type { ProxyServer } from "./proxy/server.ts";

export type Serve = (paused: Socket) => Promise<void>;

/** The connections that have come in by one entrance. */
export class Callers {
  readonly #sockets = new Set<Socket>();
  #proxy: Promise<ProxyServer> | undefined;

  /** With `credentials`, the proxy serves only those who give them. */
  constructor(
    private readonly dialler: () => Promise<Dialler>,
    private readonly keyring: Keyring | undefined,
    private readonly credentials?: string,
  ) {}

  accept(socket: Socket, serve: Serve): void {
    socket.on("error", () => {});
    // Beyond the connections that may be open, as many again are told why not.
    if (this.#sockets.size >= 2 * LIMITS.openConnections) return void socket.destroy();
    this.#sockets.add(socket);
    socket.once("close", () => this.#sockets.delete(socket));
    serve(socket).catch(() => turnAway(socket));
  }

  readonly serveProxy: Serve = async (socket) => (await this.#loadProxy()).serve(socket);

  /** For a forwarded port whose host has a credential. */
  async serveOpened(socket: Socket, destination: Destination): Promise<void> {
    (await this.#loadProxy()).open(socket, { destination, via: "forward" });
  }

  #loadProxy(): Promise<ProxyServer> {
    this.#proxy ??= Promise.all([import("./proxy/server.ts"), this.dialler()]).then(
      ([{ proxyFor }, dialler]) => proxyFor(dialler, this.credentials, this.keyring),
    );
    return this.#proxy;
  }

  close(): void {
    for (const socket of this.#sockets) socket.destroy();
  }
}
