import type { Store } from "../store/store.ts";

/** Apart from the readers of events, whose schemas a lone command must not have to load. */
export async function lastSeqOf(store: Store, sessionId: string): Promise<number> {
  const last = await store
    .selectFrom("events")
    .select((select) => select.fn.max("seq").as("seq"))
    .where("session_id", "=", sessionId)
    .executeTakeFirst();
  return last?.seq ?? 0;
}
