import type { DatabaseConnection } from "kysely";

/** The callers of a connection, or of several that must not work at once. */
export interface Queue {
  readonly waiting: Array<() => void>;
  isBusy: boolean;
}

export function newQueue(): Queue {
  return { waiting: [], isBusy: false };
}

/** The part of a driver that hands its one connection to one caller at a time, so that transactions never interleave. */
export class OneConnection<Connection extends DatabaseConnection> {
  constructor(
    protected readonly connection: Connection,
    private readonly queue: Queue = newQueue(),
  ) {}

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    const { queue } = this;
    if (queue.isBusy) await new Promise<void>((resolve) => queue.waiting.push(resolve));
    queue.isBusy = true;
    return this.connection;
  }

  async releaseConnection(): Promise<void> {
    const next = this.queue.waiting.shift();
    if (next) next();
    else this.queue.isBusy = false;
  }
}
