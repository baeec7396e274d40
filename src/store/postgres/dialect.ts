import {
  type Dialect,
  type Driver,
  PostgresAdapter,
  PostgresIntrospector,
  type TransactionSettings,
} from "kysely";
import { OneConnection } from "../one-connection.ts";
import { share } from "../shared.ts";
import { parseAddress, placeOf } from "./address.ts";
import { Compiler } from "./compiler.ts";
import { PostgresConnection } from "./connection.ts";
import { Link } from "./link.ts";

class PostgresDriver extends OneConnection<PostgresConnection> implements Driver {
  beginTransaction(_: unknown, settings: TransactionSettings): Promise<void> {
    return this.connection.begin(settings);
  }

  commitTransaction(): Promise<void> {
    return this.connection.commit();
  }

  rollbackTransaction(): Promise<void> {
    return this.connection.end();
  }

  /** What was asked before is finished first. */
  async destroy(): Promise<void> {
    await this.acquireConnection();
    await this.connection.close().finally(() => this.releaseConnection());
  }
}

/** It is connected by the time that it is returned. */
export async function postgresDialect(url: string): Promise<Dialect> {
  const link = new Link(parseAddress(url));
  await link.open();
  const adapter = new PostgresAdapter();
  share(adapter, {
    place: placeOf(link.address),
    owner: link.presence.owner,
    get isConnected() {
      return link.isConnected;
    },
    get isClosed() {
      return link.isClosed;
    },
    living: (store, owners) => link.presence.living(store, owners),
    onEvents: (listener) => void link.listeners.add(listener),
  });
  return {
    createDriver: () => new PostgresDriver(new PostgresConnection(link)),
    createAdapter: () => adapter,
    createQueryCompiler: () => new Compiler(),
    createIntrospector: (database) => new PostgresIntrospector(database),
  };
}
