import type { Store } from "../store/store.ts";

/**
 * The turn of the API that a session has yet to end, if it has one. It is apart from `turn-records.ts`, whose schemas
 * a lone command must not have to load.
 */
export function unfinishedTurn(store: Store, sessionId: string) {
  return store
    .selectFrom("turns")
    .select(["id", "status", "first_seq", "handover", "cancelled_by"])
    .where("session_id", "=", sessionId)
    .where("last_seq", "is", null)
    .orderBy("first_seq", "desc")
    .limit(1)
    .executeTakeFirst();
}
