import type { Kysely } from "kysely";
import { errorCode, errorMessage, PaddockError } from "../base/errors.ts";
import { addConsole, removeConsole } from "./migrations/console.ts";
import { addGovernance, removeGovernance } from "./migrations/governance.ts";
import { addHandover, removeHandover } from "./migrations/handover.ts";
import { addImages, removeImages } from "./migrations/images.ts";
import { addInstallation, removeInstallation } from "./migrations/installation.ts";
import { addServer, removeServer } from "./migrations/server.ts";
import { addSessions, removeSessions } from "./migrations/sessions.ts";
import { addSnapshots, removeSnapshots } from "./migrations/snapshots.ts";
import { addTeam, removeTeam } from "./migrations/team.ts";
import { addTemplates, removeTemplates } from "./migrations/templates.ts";
import { addWorkflows, removeWorkflows } from "./migrations/workflows.ts";
import { isShared } from "./shared.ts";
import type { Tables } from "./tables.ts";

const MISSING_IN_POSTGRES = /^42(P01|703)$/;

type Database = Kysely<Tables>;

export interface Migration {
  name: string;
  up(database: Database): Promise<void>;
  /** Undoes what `up` did, and touches nothing else. */
  down(database: Database): Promise<void>;
  /** What is gone after `down`, for the warning. */
  loses: string;
}

/** Append only: a store's version is the number of these that it has had. */
export const MIGRATIONS: readonly Migration[] = [
  { name: "sessions", up: addSessions, down: removeSessions, loses: "every session and its events" },
  {
    name: "governance",
    up: addGovernance,
    down: removeGovernance,
    loses: "the audit trail, the vault, approvals, usage and what was spent",
  },
  {
    name: "server",
    up: addServer,
    down: removeServer,
    loses:
      "projects, keys, definitions, named workspaces, the API's turns, and which project a session is in",
  },
  {
    name: "workflows",
    up: addWorkflows,
    down: removeWorkflows,
    loses: "stored workflows, runs, signals, triggers, and which session is a child of which",
  },
  { name: "images", up: addImages, down: removeImages, loses: "the images in conversations" },
  {
    name: "console",
    up: addConsole,
    down: removeConsole,
    loses: "sign-ins, one-time links, and which questions were announced",
  },
  {
    name: "installation",
    up: addInstallation,
    down: removeInstallation,
    loses: "the ids of the keys that machines share",
  },
  {
    name: "handover",
    up: addHandover,
    down: removeHandover,
    loses: "which turns await a worker, which then end as interrupted",
  },
  {
    name: "snapshots",
    up: addSnapshots,
    down: removeSnapshots,
    loses: "which files in the bucket are whose",
  },
  {
    name: "templates",
    up: addTemplates,
    down: removeTemplates,
    loses: "which templates and layers are in the bucket",
  },
  {
    name: "team",
    up: addTeam,
    down: removeTeam,
    loses: "each person's daily cap, whose usage is whose, and the checkpoints that laptops have sent",
  },
];

/** It writes nothing, and throws if the store is newer than this Paddock. */
export function versionOf(database: Database): Promise<number> {
  return countApplied(database).catch((error) => (isMissingPart(error) ? 0 : Promise.reject(error)));
}

/** Whether a query failed for want of a table or a column. */
export function isMissingPart(error: unknown): boolean {
  return (
    /no such (table|column)/.test(errorMessage(error)) || MISSING_IN_POSTGRES.test(errorCode(error) ?? "")
  );
}

async function countApplied(database: Database): Promise<number> {
  const applied = await database.selectFrom("migrations").select("version").execute();
  if (applied.length > MIGRATIONS.length) {
    throw new PaddockError(
      "failed",
      "The session store was written by a newer version of Paddock.",
      `Upgrade Paddock, or run \`paddock migrate --to ${MIGRATIONS.length}\` with the newer one, or use another store.`,
    );
  }
  return applied.length;
}

/** Brings a file or a new database up to date. An up-to-date store costs one read. */
export async function migrate(database: Database): Promise<void> {
  // Any failure here recurs inside the transaction, unless it was only the table missing.
  const version = await countApplied(database).catch(() => 0);
  if (version === MIGRATIONS.length) return;
  // Older processes may be working on it, and none of them could start again.
  if (isShared(database)) await requireNoUpgrade(database);
  await migrateTo(database, MIGRATIONS.length);
}

async function requireNoUpgrade(database: Database): Promise<void> {
  const version = await versionOf(database);
  if (version === 0 || version === MIGRATIONS.length) return;
  throw new PaddockError(
    "failed",
    `The database is at version ${version} of the store, and this Paddock needs ${MIGRATIONS.length}.`,
    "Use the Paddock that the cluster runs. To upgrade, stop its servers and workers, and run `paddock migrate`.",
  );
}

/**
 * Takes a store up or down in one transaction, and returns the version that it found. The store's write lock makes
 * processes that start together take turns, so all but the first find nothing to do.
 */
export function migrateTo(database: Database, target: number, { mayGoDown = false } = {}): Promise<number> {
  return database.transaction().execute(async (transaction) => {
    await transaction.schema
      .createTable("migrations")
      .ifNotExists()
      .addColumn("version", "integer", (column) => column.primaryKey())
      .execute();
    const found = await countApplied(transaction);
    if (found > target && !mayGoDown) {
      const message = `Another process has just taken the store up to version ${found}.`;
      throw new PaddockError("failed", message, "Stop it, and try again.");
    }
    const numbered = MIGRATIONS.map((migration, index) => ({ ...migration, version: index + 1 }));
    for (const { up, version } of numbered.slice(found, target)) {
      await up(transaction);
      await transaction.insertInto("migrations").values({ version }).execute();
    }
    for (const { down, version } of numbered.slice(target, found).reverse()) {
      await down(transaction);
      await transaction.deleteFrom("migrations").where("version", "=", version).execute();
    }
    return found;
  });
}
