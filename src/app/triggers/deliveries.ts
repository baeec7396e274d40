// The ids of the deliveries that have started a run.

import { DAY_MS } from "../../base/day.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import type { Store } from "../../store/store.ts";
import { keyText, type TriggerKey } from "./records.ts";

/** GitHub gives an event one id for all its webhooks, so an id counts only within its trigger. */
export function deliveryKey(trigger: TriggerKey, id: string): string {
  return sha256(keyText(trigger) + id);
}

export async function runOfDelivery(store: Store, key: string): Promise<string | undefined> {
  const delivery = store.selectFrom("deliveries").select("run_id").where("key", "=", key);
  return (await delivery.executeTakeFirst())?.run_id;
}

/** False if another run has it. */
export async function claimDelivery(transaction: Store, key: string, run_id: string): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await transaction
    .insertInto("deliveries")
    .values({ key, run_id, created_at: new Date().toISOString() })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow();
  return Boolean(numInsertedOrUpdatedRows);
}

export async function forgetOldDeliveries(store: Store): Promise<void> {
  const oldest = new Date(Date.now() - LIMITS.deliveryIdDays * DAY_MS).toISOString();
  await store.deleteFrom("deliveries").where("created_at", "<", oldest).execute();
}
