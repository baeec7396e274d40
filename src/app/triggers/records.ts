import * as z from "zod";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { OPEN_STATUSES } from "../../workflows/embedded/records.ts";

export type TriggerRecord = Tables["triggers"];
export type TriggerKey = Pick<TriggerRecord, "tenant" | "folder" | "workflow" | "kind">;

export const outcomeSchema = z.object({
  at: z.string(),
  outcome: z.enum(["started", "skipped", "filtered", "refused"]),
  run_id: z.string().nullable(),
  reason: z.string().nullable(),
});

export type Outcome = z.infer<typeof outcomeSchema>;

export function keyText({ tenant, folder, workflow, kind }: TriggerKey): string {
  return JSON.stringify([tenant, folder, workflow, kind]);
}

function columnsOf({ tenant, folder, workflow, kind }: TriggerKey): TriggerKey {
  return { tenant, folder, workflow, kind };
}

export function updateTrigger(store: Store, key: TriggerKey) {
  return store.updateTable("triggers").where(({ and }) => and(columnsOf(key)));
}

export function readTrigger(store: Store, key: TriggerKey): Promise<TriggerRecord | undefined> {
  const rows = store.selectFrom("triggers").selectAll();
  return rows.where(({ and }) => and(columnsOf(key))).executeTakeFirst();
}

export async function writeTrigger(store: Store, key: TriggerKey, change: Partial<TriggerRecord>) {
  await store
    .insertInto("triggers")
    .values({ ...columnsOf(key), paused: 0, since: "", tick: "", ...change })
    .onConflict((conflict) => conflict.columns(["tenant", "folder", "workflow", "kind"]).doUpdateSet(change))
    .execute();
}

export function writeOutcome(store: Store, key: TriggerKey, outcome: Omit<Outcome, "at">): Promise<void> {
  const last_outcome = JSON.stringify({ at: new Date().toISOString(), ...outcome });
  return writeTrigger(store, key, { last_outcome, ...(outcome.run_id && { last_run: outcome.run_id }) });
}

/** The id of the trigger's last run, unless that has ended or been removed. */
export async function openRunOf(store: Store, key: TriggerKey): Promise<string | undefined> {
  const id = (await readTrigger(store, key))?.last_run ?? "";
  const open = store.selectFrom("sessions").select("id").where("status", "in", OPEN_STATUSES);
  return (await open.where("id", "=", id).executeTakeFirst())?.id;
}
