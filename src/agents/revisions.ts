import * as z from "zod";
import { LIMITS } from "../base/limits.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { agentSchema } from "./schema.ts";

const contentSchema = z.object({
  definition: agentSchema,
  /** Another agent, to which this one only adds instructions. */
  base: z.string().optional(),
  /** What the protocol that wrote it must show again. */
  labels: z.record(z.string(), z.unknown()).optional(),
});

/** Only what its author set. */
export type DefinitionContent = z.infer<typeof contentSchema>;

export interface Revision extends Omit<Tables["definitions"], "data"> {
  /** None, for a removal. */
  content: DefinitionContent | undefined;
}

export type DefinitionKey = Pick<Revision, "tenant" | "name">;

function toRevision({ data, ...row }: Tables["definitions"]): Revision {
  return { ...row, content: data === null ? undefined : contentSchema.parse(JSON.parse(data)) };
}

/** The newest first. */
export async function readRevisions(
  store: Store,
  { tenant, name }: DefinitionKey,
  most: number = LIMITS.definitionRevisions,
): Promise<Revision[]> {
  const query = store
    .selectFrom("definitions")
    .selectAll()
    .where("tenant", "=", tenant)
    .where("name", "=", name);
  return (await query.orderBy("revision", "desc").limit(most).execute()).map(toRevision);
}

export async function latestRevision(store: Store, key: DefinitionKey): Promise<Revision | undefined> {
  return (await readRevisions(store, key, 1))[0];
}

/** When the oldest revision that is still kept was written. */
export async function firstWritten(
  store: Store,
  { tenant, name }: DefinitionKey,
): Promise<string | undefined> {
  const query = store.selectFrom("definitions").select("created_at").where("tenant", "=", tenant);
  return (await query.where("name", "=", name).orderBy("revision").limit(1).executeTakeFirst())?.created_at;
}

/** Of those that have not been removed. */
export async function storedNames(store: Store, tenant: string): Promise<string[]> {
  const rows = await store
    .selectFrom("definitions as latest")
    .select("name")
    .where("tenant", "=", tenant)
    .where("data", "is not", null)
    .where("revision", "=", (select) =>
      select
        .selectFrom("definitions")
        .select(({ fn }) => fn.max("revision").as("revision"))
        .whereRef("definitions.tenant", "=", "latest.tenant")
        .whereRef("definitions.name", "=", "latest.name"),
    )
    .execute();
  return rows.map(({ name }) => name);
}

/** Whether it was added. It is not if another writer has taken that number. */
export async function addRevision(store: Store, { content, ...row }: Revision): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await store
    .insertInto("definitions")
    .values({ ...row, data: content ? JSON.stringify(content) : null })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  await store
    .deleteFrom("definitions")
    .where("tenant", "=", row.tenant)
    .where("name", "=", row.name)
    .where("revision", "<=", row.revision - LIMITS.definitionRevisions)
    .execute();
  return numInsertedOrUpdatedRows === 1n;
}
