// A person is a name that keys of a project have. So a second key, or a new one, changes nothing of what was spent.
import type { Store } from "../store/store.ts";

export interface Person {
  tenant: string;
  person: string;
}

/** In dollars a day, if there is one. */
export async function readCap(store: Store, { tenant, person }: Person): Promise<number | null> {
  const caps = store.selectFrom("person_caps").select("daily_cost_usd");
  const row = await caps.where("tenant", "=", tenant).where("person", "=", person).executeTakeFirst();
  return row ? Number(row.daily_cost_usd) : null;
}

export async function writeCap(store: Store, { tenant, person }: Person, cap: number | null): Promise<void> {
  if (cap === null) {
    await store.deleteFrom("person_caps").where("tenant", "=", tenant).where("person", "=", person).execute();
    return;
  }
  const daily_cost_usd = String(cap);
  await store
    .insertInto("person_caps")
    .values({ tenant, person, daily_cost_usd })
    .onConflict((conflict) => conflict.columns(["tenant", "person"]).doUpdateSet({ daily_cost_usd }))
    .execute();
}
