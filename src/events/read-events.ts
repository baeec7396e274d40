import type { Store } from "../store/store.ts";
import { type EventOf, eventBody, type SessionEvent } from "./schema.ts";

const ROWS_PER_PAGE = 500;

export interface Page {
  afterSeq: number;
  rowsMax: number;
  onlyType?: SessionEvent["type"];
}

export async function readPage(store: Store, sessionId: string, page: Page): Promise<SessionEvent[]> {
  const rows = await store
    .selectFrom("events")
    .select(["session_id", "seq", "at", "data"])
    .where("session_id", "=", sessionId)
    .where("seq", ">", page.afterSeq)
    .$if(page.onlyType !== undefined, (query) => query.where("type", "=", page.onlyType as string))
    .orderBy("seq")
    .limit(page.rowsMax)
    .execute();
  return rows.map(({ data, ...envelope }) => ({ ...eventBody.parse(JSON.parse(data)), ...envelope }));
}

/** A session's stored events in order, read a page at a time. */
export async function* readEvents(
  store: Store,
  sessionId: string,
  onlyType?: SessionEvent["type"],
  afterSeq = 0,
): AsyncGenerator<SessionEvent> {
  for (let lastSeq = afterSeq; ; ) {
    const events = await readPage(store, sessionId, { afterSeq: lastSeq, rowsMax: ROWS_PER_PAGE, onlyType });
    yield* events;
    const last = events[ROWS_PER_PAGE - 1];
    if (!last) return;
    lastSeq = last.seq;
  }
}

export async function lastSeqOf(store: Store, sessionId: string): Promise<number> {
  const last = await store
    .selectFrom("events")
    .select((select) => select.fn.max("seq").as("seq"))
    .where("session_id", "=", sessionId)
    .executeTakeFirst();
  return last?.seq ?? 0;
}

export async function readLastTurn(
  store: Store,
  sessionId: string,
): Promise<EventOf<"turn_started"> | undefined> {
  const row = await store
    .selectFrom("events")
    .select("data")
    .where("session_id", "=", sessionId)
    .where("type", "=", "turn_started")
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  const event = row && eventBody.parse(JSON.parse(row.data));
  return event?.type === "turn_started" ? event : undefined;
}
