import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { requireAlone } from "../../store/alone.ts";
import { MIGRATIONS, migrateTo, versionOf } from "../../store/migrations.ts";
import { isShared, sharingOf } from "../../store/shared.ts";
import { connectStore, databaseUrl, storeFile } from "../../store/store.ts";

export interface MigrateOptions {
  /** By default the latest. */
  to?: number;
  /** Only says where the store is. */
  status?: boolean;
  /** Lets it go down. */
  yes?: boolean;
}

export interface Migrated {
  store: string;
  from: number;
  version: number;
  latest: number;
  migrations: Array<{ version: number; name: string; applied: boolean }>;
  /** What going down removed. */
  lost: string[];
}

/** It needs no key or config, so that a job can run it with only the database's URL. */
export async function migrateStore(host: Host, { to = MIGRATIONS.length, status, yes }: MigrateOptions) {
  if (to > MIGRATIONS.length) {
    const message = `This Paddock knows no version ${to} of the store.`;
    throw new PaddockError("usage", message, `Give one from 0 to ${MIGRATIONS.length}.`);
  }
  const url = databaseUrl(host);
  const file = storeFile(host.home);
  if (status && !url && !existsSync(file)) return report(file, 0, 0);
  const store = await connectStore(host.home, url);
  try {
    const place = sharingOf(store)?.place ?? file;
    const found = await versionOf(store);
    if (status || found === to) return report(place, found, found);
    if (to < found && !yes) throw unconfirmed(found, to);
    // A process looks at the version only as it starts, and would go on writing to a store that it does not know.
    const isClusterUpgrade = isShared(store) && found > 0;
    if (to < found || isClusterUpgrade) await requireAlone(store, place);
    return report(place, await migrateTo(store, to, { mayGoDown: to < found }), to);
  } finally {
    await store.destroy();
  }
}

function lostBetween(from: number, to: number): string[] {
  return MIGRATIONS.slice(to, from).map(({ loses }) => loses);
}

function unconfirmed(from: number, to: number): PaddockError {
  const lines = lostBetween(from, to).map((lost) => `\n  ${lost}`);
  return new PaddockError(
    "usage",
    `Going down from version ${from} to ${to} removes for good:${lines.join("")}`,
    "Nothing was changed. Make a backup, and add --yes to go ahead.",
  );
}

function report(store: string, from: number, version: number): Migrated {
  const migrations = MIGRATIONS.map(({ name }, index) => ({
    version: index + 1,
    name,
    applied: index < version,
  }));
  return { store, from, version, latest: MIGRATIONS.length, migrations, lost: lostBetween(from, version) };
}
