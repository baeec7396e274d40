import type { Kysely } from "kysely";
import type { Tables } from "../tables.ts";
import { key, required } from "./columns.ts";
import { dropTables } from "./drop.ts";

export async function addTeam({ schema }: Kysely<Tables>): Promise<void> {
  await schema
    .alterTable("usage")
    .addColumn("person", "text", (column) => column.notNull().defaultTo(""))
    .execute();
  await schema
    .createTable("person_caps")
    .addColumn("tenant", "text", required)
    .addColumn("person", "text", required)
    .addColumn("daily_cost_usd", "text", required)
    .addPrimaryKeyConstraint("person_caps_key", ["tenant", "person"])
    .execute();
  await schema
    .createTable("anchors")
    .addColumn("id", "text", key)
    .addColumn("tenant", "text", required)
    .addColumn("person", "text", required)
    .addColumn("installation", "text", required)
    .addColumn("public_key", "text", required)
    .addColumn("last_seq", "bigint", required)
    .addColumn("checkpoints", "bigint", required)
    .addColumn("checkpoints_that_day", "bigint", required)
    .addColumn("conflict", "text")
    .addColumn("created_at", "text", required)
    .addColumn("updated_at", "text", required)
    .addColumn("retired_at", "text")
    .execute();
  await schema.createIndex("anchors_by_person").on("anchors").columns(["tenant", "person"]).execute();
  await schema
    .createTable("anchor_lines")
    .addColumn("anchor_id", "text", (column) => column.notNull().references("anchors.id"))
    .addColumn("seq", "bigint", required)
    .addColumn("line", "text", required)
    .addPrimaryKeyConstraint("anchor_lines_key", ["anchor_id", "seq"])
    .execute();
}

export async function removeTeam(database: Kysely<Tables>): Promise<void> {
  await dropTables(database, "anchor_lines", "anchors", "person_caps");
  await database.schema.alterTable("usage").dropColumn("person").execute();
}
