import { chmodSync } from "node:fs";
import { join } from "node:path";
import type { Kysely } from "kysely";
import type { Host } from "../base/host.ts";
import { privateFolder } from "../base/state-files.ts";
import { migrate } from "./migrations.ts";
import { storeWithShortcut } from "./shortcut.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

export type Store = Kysely<Tables>;

/** More to store in the transaction that makes something. If it throws, nothing is made. */
export type Alongside<Made> = (transaction: Store, made: Made) => Promise<void>;

export function storeFile(home: string): string {
  return join(home, "paddock.db");
}

export function databaseUrl({ env }: Pick<Host, "env">): string | undefined {
  return env.PADDOCK_DATABASE_URL?.trim() || undefined;
}

/** A PostgreSQL database as it is, with no migration. */
export async function connectDatabase(url: string): Promise<Store> {
  const { postgresDialect } = await import("./postgres/dialect.ts");
  return storeWithShortcut(await postgresDialect(url));
}

/** The store that a host's settings name. */
export function openStoreOf(host: Pick<Host, "home" | "env">): Promise<Store> {
  return openStore(host.home, databaseUrl(host));
}

/** The database at `url`, or else the file in `home`, as it is. */
export async function connectStore(home: string, url?: string): Promise<Store> {
  if (url) return connectDatabase(url);
  privateFolder(home);
  return storeWithShortcut(sqliteDialect(storeFile(home)));
}

/** The same, brought up to date. */
export async function openStore(home: string, url?: string): Promise<Store> {
  // The user may have made the folder by hand, to put a config file in it.
  chmodSync(privateFolder(home), 0o700);
  const store = await connectStore(home, url);
  try {
    await migrate(store);
  } catch (error) {
    await store.destroy();
    throw error;
  }
  return store;
}
