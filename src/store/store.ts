import { chmodSync } from "node:fs";
import { join } from "node:path";
import type { Kysely } from "kysely";
import { privateFolder } from "../base/state-files.ts";
import { migrate } from "./migrations.ts";
import { storeWithShortcut } from "./shortcut.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

export type Store = Kysely<Tables>;

export function storeFile(home: string): string {
  return join(home, "paddock.db");
}

export async function openStore(home: string): Promise<Store> {
  // The user may have made the folder by hand, to put a config file in it.
  chmodSync(privateFolder(home), 0o700);
  const store = storeWithShortcut(sqliteDialect(storeFile(home)));
  try {
    await migrate(store);
  } catch (error) {
    await store.destroy();
    throw error;
  }
  return store;
}
