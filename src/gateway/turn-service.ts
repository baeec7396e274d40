// What the model gateway and the bridge share. Each is an HTTP server for one turn's agent that listens nowhere:
// its connections are handed to it from the sandbox's door.
import type { Server } from "node:http";
import type { Socket } from "node:net";
import { explain, type PaddockError } from "../base/errors.ts";

/** Loading blocks this process, so the order to start the agent gets this long to leave first. */
const LOAD_DELAY_MS = 5;

/** Loads the server while the agent starts, or at its first connection if that comes sooner. */
export class TurnService<Served extends { accept(socket: Socket): void }> {
  #server: Promise<Served | undefined> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isShut = false;

  constructor(
    private readonly load: () => Promise<Served>,
    private readonly onFailure: (reason: PaddockError) => void,
  ) {}

  /** Nothing, if it was never needed or could not be loaded. */
  get server(): Promise<Served | undefined> | undefined {
    return this.#server;
  }

  warmUp(): void {
    this.#timer ??= setTimeout(() => this.#start(), LOAD_DELAY_MS).unref();
  }

  /** Serves a paused connection. */
  async accept(socket: Socket): Promise<void> {
    const server = await this.#start();
    if (server && !this.#isShut) server.accept(socket);
    else socket.destroy();
  }

  /** No connection is taken after this. */
  shut(): void {
    this.#isShut = true;
    clearTimeout(this.#timer);
  }

  #start(): Promise<Served | undefined> | undefined {
    if (!this.#isShut) this.#server ??= this.load().catch((error) => void this.onFailure(explain(error)));
    return this.#server;
  }
}

/** The connections that a server has been handed. */
export class HandedSockets {
  readonly #open = new Set<Socket>();

  constructor(
    private readonly http: Server,
    private readonly openMax: number,
  ) {}

  add(socket: Socket): void {
    if (this.#open.size >= this.openMax || socket.destroyed) return void socket.destroy();
    this.#open.add(socket.on("close", () => this.#open.delete(socket)));
    this.http.emit("connection", socket);
    socket.setNoDelay?.(true);
    socket.resume();
  }

  destroyAll(): void {
    for (const socket of this.#open) socket.destroy();
  }
}
