import type { Kysely } from "kysely";
import { PaddockError } from "../base/errors.ts";
import type { Tables } from "./tables.ts";

type Migration = (database: Kysely<Tables>) => Promise<void>;

/** Append only: a store's version is the number of these that it has had. */
const MIGRATIONS: readonly Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable("sessions")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("project", "text", (column) => column.notNull())
      .addColumn("kind", "text", (column) => column.notNull())
      .addColumn("title", "text", (column) => column.notNull())
      .addColumn("status", "text", (column) => column.notNull())
      .addColumn("cancel_requested", "integer", (column) => column.notNull())
      .addColumn("created_at", "text", (column) => column.notNull())
      .addColumn("updated_at", "text", (column) => column.notNull())
      .execute();
    await schema
      .createIndex("sessions_by_project")
      .on("sessions")
      .columns(["project", "updated_at"])
      .execute();
    await schema
      .createTable("events")
      .addColumn("session_id", "text", (column) => column.notNull().references("sessions.id"))
      .addColumn("seq", "integer", (column) => column.notNull())
      .addColumn("type", "text", (column) => column.notNull())
      .addColumn("at", "text", (column) => column.notNull())
      .addColumn("data", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("events_key", ["session_id", "seq"])
      .execute();
    await schema
      .createTable("locks")
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("owner", "text", (column) => column.notNull())
      .execute();
  },
];

async function versionOf(database: Kysely<Tables>): Promise<number> {
  const applied = await database.selectFrom("migrations").select("version").execute();
  if (applied.length > MIGRATIONS.length) {
    throw new PaddockError(
      "failed",
      "The session store was written by a newer version of Paddock.",
      "Upgrade Paddock, or set PADDOCK_HOME to another folder.",
    );
  }
  return applied.length;
}

/** Brings a store up to date in one transaction. An up-to-date store costs one read. */
export async function migrate(database: Kysely<Tables>): Promise<void> {
  // Any failure here recurs inside the transaction, unless it was only the table missing.
  const version = await versionOf(database).catch(() => 0);
  if (version === MIGRATIONS.length) return;
  await database.transaction().execute(async (transaction) => {
    await transaction.schema
      .createTable("migrations")
      .ifNotExists()
      .addColumn("version", "integer", (column) => column.primaryKey())
      .execute();
    const current = await versionOf(transaction);
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < current) continue;
      await migration(transaction);
      await transaction
        .insertInto("migrations")
        .values({ version: index + 1 })
        .execute();
    }
  });
}
