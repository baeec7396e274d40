import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, QueryResult } from "pg";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { type Address, placeOf } from "./address.ts";
import { connectClient, cutOff, isRefusal, SET_UP, unreachable } from "./client.ts";
import { Presence } from "./presence.ts";

const RECONNECT_MS = 250;
const SILENCE_MS = LIMITS.databaseSilenceSeconds * 1000;
export const CHANNEL = "paddock_events";

/** The connection broke, and with it any transaction. */
export class Lost extends Error {}

/** A process's one connection, which is made again whenever it breaks. */
export class Link {
  readonly presence = new Presence();
  /** Each is called at every notification. */
  readonly listeners = new Set<() => void>();
  readonly #changes = new EventEmitter();
  #client: Client | undefined;
  #backendPid = 0;
  #outage: { since: number; cause: unknown } | undefined;
  #isClosed = false;

  constructor(readonly address: Address) {}

  get isConnected(): boolean {
    return this.#client !== undefined;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** The first attempt is not repeated, so that a wrong setting is told at once. */
  async open(): Promise<void> {
    await this.#connect().catch((error) => {
      throw error instanceof PaddockError ? error : unreachable(this.address, error);
    });
  }

  /** Waits out an outage, until it has lasted for the limit. */
  async ready(): Promise<Client> {
    for (;;) {
      if (this.#client) return this.#client;
      if (!this.#outage || this.#isClosed) throw new Error("The store has been closed.");
      const leftMs = this.#outage.since + LIMITS.databaseRetrySeconds * 1000 - performance.now();
      if (leftMs <= 0) throw unreachable(this.address, this.#outage.cause);
      // Unlike the attempts to connect, this timer keeps the process alive.
      const timer = setTimeout(() => this.#changes.emit("change"), leftMs);
      await once(this.#changes, "change");
      clearTimeout(timer);
    }
  }

  /** Throws `Lost`, or what PostgreSQL refused. Of several statements, the result is the last one's. */
  async send(client: Client, text: string, values?: unknown[]): Promise<QueryResult> {
    const watch = setInterval(() => this.#dropUnlessWorking(client), SILENCE_MS);
    try {
      const result: QueryResult | QueryResult[] = await client.query(text, values);
      return Array.isArray(result) ? result[result.length - 1] : result;
    } catch (error) {
      if (isRefusal(error) || error instanceof TypeError || error instanceof RangeError) throw error;
      this.#drop(client, error);
      throw new Lost();
    } finally {
      clearInterval(watch);
    }
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#isClosed = true;
    this.#client = undefined;
    this.#changes.emit("change");
    if (!client) return;
    const timer = setTimeout(() => cutOff(client), SILENCE_MS);
    await client.end();
    clearTimeout(timer);
  }

  async #connect(): Promise<void> {
    const client = await connectClient(this.address);
    const timer = setTimeout(() => cutOff(client), SILENCE_MS);
    try {
      await client.query(`${SET_UP}; listen ${CHANNEL}`);
      this.#backendPid = await this.#examine(client);
      await this.presence.enter(client);
    } catch (error) {
      cutOff(client);
      throw error;
    } finally {
      clearTimeout(timer);
    }
    if (this.#isClosed) return cutOff(client);
    client.on("error", (error) => this.#drop(client, error));
    client.on("notification", () => {
      for (const listener of this.listeners) listener();
    });
    // A program that never closes its store can still end. A query's timer keeps it alive meanwhile.
    (client as Client & { unref(): void }).unref();
    this.#client = client;
    this.#outage = undefined;
    this.#changes.emit("change");
  }

  async #examine(client: Client): Promise<number> {
    const { rows } = await client.query("select pg_backend_pid() as pid, getdatabaseencoding() as encoding");
    const { pid, encoding } = rows[0];
    if (encoding === "UTF8") return pid;
    const message = `The database at ${placeOf(this.address)} has the encoding ${encoding}.`;
    throw new PaddockError(
      "failed",
      message,
      "Make one with `createdb --encoding UTF8 --template template0`.",
    );
  }

  #drop(client: Client, cause: unknown): void {
    if (client !== this.#client) return;
    cutOff(client);
    this.#client = undefined;
    this.#outage = { since: performance.now(), cause };
    void this.#reconnect(this.#outage);
  }

  /** Also while nothing is asked, since an absent process loses its locks. */
  async #reconnect(outage: { cause: unknown }): Promise<void> {
    while (!this.#isClosed) {
      try {
        return await this.#connect();
      } catch (error) {
        outage.cause = error;
      }
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  /** Keepalives do not notice a server that vanishes with data on its way. A slow statement is let be. */
  async #dropUnlessWorking(client: Client): Promise<void> {
    let hasHeard = false;
    const hear = () => {
      hasHeard = true;
    };
    client.connection.stream.on("data", hear);
    const isWorking = await isActive(this.address, this.#backendPid);
    client.connection.stream.off("data", hear);
    if (!isWorking && !hasHeard) this.#drop(client, new Error("it does not answer"));
  }
}

async function isActive(address: Address, pid: number): Promise<boolean> {
  let client: Client | undefined;
  const timer = setTimeout(() => client && cutOff(client), SILENCE_MS);
  try {
    client = await connectClient(address);
    const { rowCount } = await client.query(
      `select from pg_stat_activity where pid = ${pid} and state = 'active'`,
    );
    await client.end();
    return rowCount === 1;
  } catch (error) {
    if (client) cutOff(client);
    // A server that has no room for another connection is still there.
    return isRefusal(error);
  } finally {
    clearTimeout(timer);
  }
}
