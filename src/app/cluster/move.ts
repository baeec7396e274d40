// A move works on a copy of the source's store, and fills the target in one transaction. So wherever it stops, the
// source is as it was, and the target has all its rows or none.
import { existsSync } from "node:fs";
import { sql } from "kysely";
import { Anchor } from "../../audit/anchors.ts";
import { notedLosses, removeNotes } from "../../audit/losses.ts";
import { headQuery, lastCheckpoint } from "../../audit/rows.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { sha256 } from "../../base/sha256.ts";
import { removeLargeTree } from "../../base/state-files.ts";
import { requireAlone } from "../../store/alone.ts";
import { copyTables, hasRows, tablesOf } from "../../store/copy.ts";
import { readInstallation, writeInstallation } from "../../store/installation.ts";
import { isMissingPart, migrate, versionOf } from "../../store/migrations.ts";
import { sharingOf } from "../../store/shared.ts";
import { copyStore } from "../../store/sqlite-upkeep.ts";
import { connectStore, databaseUrl, openStore, type Store, storeFile } from "../../store/store.ts";
import { type App, bucketIfSet, withApp } from "../app.ts";
import { notesFolder } from "../bucket/places.ts";
import { storeHome } from "../bucket/store-home.ts";
import { loadConfig } from "../config.ts";
import { sweepIncoming, withIncoming } from "../workspaces/incoming.ts";
import { renameWorkspaces } from "../workspaces/rename.ts";
import { prepareCopy } from "./prepare-copy.ts";
import { givenKeys, requireSharedKeys } from "./shared-keys.ts";

export interface MoveOptions {
  unverified?: boolean;
  signal: AbortSignal;
  warn: App["warn"];
}

export interface Moved {
  from: string;
  to: string;
  /** An earlier move of this same source had finished, so no row was copied. */
  already_moved: boolean;
  /** By table. */
  rows: Record<string, number>;
  /** How many had their files put into the bucket, if one is set. */
  uploaded?: { workspaces: number; sessions: number };
}

export async function moveInstallation(host: Host, options: MoveOptions): Promise<Moved> {
  const from = storeFile(host.home);
  const url = databaseUrl(host);
  if (!url) throw new PaddockError("usage", "There is no database to move to.", "Set PADDOCK_DATABASE_URL.");
  if (!existsSync(from))
    throw new PaddockError("usage", `${host.home} holds no store to move.`, "Check PADDOCK_HOME.");
  givenKeys(host);
  await (await bucketIfSet(host, await loadConfig(host)))?.check(options.signal);
  try {
    return await using(connectStore(host.home), async (source) => {
      await requireAlone(source, from);
      await versionOf(source);
      const moved = await using(connectStore(host.home, url), (target) =>
        move(host, source, target, options),
      );
      return { ...moved, uploaded: await withApp(host, options.warn, moveFiles) };
    });
  } catch (error) {
    if (!options.signal.aborted) throw error;
    throw new PaddockError("cancelled", "The move was stopped.", "Run it again.");
  }
}

async function move(host: Host, source: Store, target: Store, options: MoveOptions): Promise<Moved> {
  const places = { from: storeFile(host.home), to: sharingOf(target)?.place ?? "" };
  const moved_from = await fingerprint(host, source);
  await versionOf(target);
  if ((await readInstallation(target).catch(nothingIfMissing))?.moved_from === moved_from)
    return { ...places, already_moved: true, rows: {} };
  await requireEmpty(target);
  await sweepIncoming(host);
  const losses = notedLosses(host.home);
  const rows = await withIncoming(host, async (scratch) => {
    await copyStore(source, storeFile(scratch));
    return using(openStore(scratch), async (copy) => {
      await prepareCopy({ host, copy, scratch, to: places.to, losses }, options);
      await writeInstallation(copy, { moved_from });
      // Notes from a move to another database would pass these folders off as stored.
      if (!(await hasRows(copy, "snapshots"))) await removeLargeTree(notesFolder(host));
      return fill(host, copy, target, options);
    });
  });
  // Or the next command in this home would count them again.
  removeNotes(losses);
  return { ...places, already_moved: false, rows };
}

/** Each folder is stored once, so a move that is repeated does those that are left. */
async function moveFiles(app: App): Promise<Moved["uploaded"]> {
  await renameWorkspaces(app.store, app.host);
  return app.mirror && storeHome(app, app.mirror);
}

async function fill(host: Host, copy: Store, target: Store, { signal }: MoveOptions) {
  await migrate(target);
  // A worker may be waiting on the empty database already, under keys of its own.
  await requireSharedKeys(host, target);
  const rows = await target.transaction().execute(async (transaction) => {
    await requireEmpty(transaction);
    await transaction.deleteFrom("installation").execute();
    return copyTables(copy, transaction, signal);
  });
  // Not sooner, or a move that was interrupted would have anchored a checkpoint that no trail has.
  Anchor.atHome(host, givenKeys(host).audit.id).write((await lastCheckpoint(copy))?.line);
  for (const table of Object.keys(rows)) await sql`analyze ${sql.table(table)}`.execute(target);
  return rows;
}

/** Tables that `paddock migrate` has made do not count, and nor do the keys' ids. */
async function requireEmpty(target: Store): Promise<void> {
  for (const table of await tablesOf(target)) {
    if (table === "installation" || !(await hasRows(target, table))) continue;
    throw new PaddockError(
      "usage",
      `The database at ${sharingOf(target)?.place} is not empty: its table ${table} has rows.`,
      "Move to a new database, before any server is started on it.",
    );
  }
}

/** Whatever is done in an installation adds to its trail. */
async function fingerprint(host: Host, source: Store): Promise<string> {
  const head = await headQuery(source).executeTakeFirst().catch(nothingIfMissing);
  return sha256(`${host.home} ${head?.line}`);
}

function nothingIfMissing(error: unknown): undefined {
  if (!isMissingPart(error)) throw error;
}

async function using<T>(opening: Promise<Store>, use: (store: Store) => Promise<T>): Promise<T> {
  const store = await opening;
  return use(store).finally(() => store.destroy());
}
