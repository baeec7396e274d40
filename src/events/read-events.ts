import type { Store } from "../store/store.ts";
import { type EventOf, eventBody, type SessionEvent } from "./schema.ts";

const ROWS_PER_PAGE = 500;

/** A session's stored events in order, read a page at a time. */
export async function* readEvents(
  store: Store,
  sessionId: string,
  onlyType?: SessionEvent["type"],
): AsyncGenerator<SessionEvent> {
  let lastSeq = 0;
  for (;;) {
    const rows = await store
      .selectFrom("events")
      .select(["session_id", "seq", "at", "data"])
      .where("session_id", "=", sessionId)
      .where("seq", ">", lastSeq)
      .$if(onlyType !== undefined, (query) => query.where("type", "=", onlyType as string))
      .orderBy("seq")
      .limit(ROWS_PER_PAGE)
      .execute();
    for (const { data, ...envelope } of rows) {
      lastSeq = envelope.seq;
      yield { ...eventBody.parse(JSON.parse(data)), ...envelope };
    }
    if (rows.length < ROWS_PER_PAGE) return;
  }
}

export async function readLastTurn(
  store: Store,
  sessionId: string,
): Promise<EventOf<"turn_started"> | undefined> {
  let last: EventOf<"turn_started"> | undefined;
  for await (const event of readEvents(store, sessionId, "turn_started")) {
    if (event.type === "turn_started") last = event;
  }
  return last;
}
