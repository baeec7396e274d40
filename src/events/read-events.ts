import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type EventOf, eventBody, type SessionEvent } from "./schema.ts";

const ROWS_PER_PAGE = 500;

type Types = SessionEvent["type"] | ReadonlyArray<SessionEvent["type"]>;

export interface Page {
  afterSeq: number;
  rowsMax: number;
  onlyType?: Types;
}

function rowsOf(store: Store, sessionId: string, { afterSeq, rowsMax, onlyType }: Page) {
  return store
    .selectFrom("events")
    .where("session_id", "=", sessionId)
    .where("seq", ">", afterSeq)
    .$if(onlyType !== undefined, (query) => query.where("type", "in", [onlyType ?? []].flat()))
    .orderBy("seq")
    .limit(rowsMax);
}

export async function readPage(store: Store, sessionId: string, page: Page): Promise<SessionEvent[]> {
  const rows = await rowsOf(store, sessionId, page).select(["session_id", "seq", "at", "data"]).execute();
  return rows.map(toEvent);
}

/** As many of those rows as fit in `bytesMax`, and at least one. */
export async function readSmallPage(store: Store, sessionId: string, page: Page, bytesMax: number) {
  const sizes = await rowsOf(store, sessionId, page)
    .select(({ fn }) => fn<number>("octet_length", ["data"]).as("bytes"))
    .execute();
  let total = 0;
  const fitting = sizes.filter(({ bytes }) => {
    total += bytes;
    return total <= bytesMax;
  });
  return sizes.length === 0
    ? []
    : readPage(store, sessionId, { ...page, rowsMax: Math.max(1, fitting.length) });
}

/** A session's stored events in order, read a page at a time. */
export async function* readEvents(
  store: Store,
  sessionId: string,
  onlyType?: Types,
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

export function readLastTurn(store: Store, sessionId: string): Promise<EventOf<"turn_started"> | undefined> {
  return readLast(store, sessionId, "turn_started");
}

export async function readLast<Type extends SessionEvent["type"]>(
  store: Store,
  sessionId: string,
  type: Type,
) {
  const row = await store
    .selectFrom("events")
    .select(["session_id", "seq", "at", "data"])
    .where("session_id", "=", sessionId)
    .where("type", "=", type)
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
  return row && (toEvent(row) as Extract<SessionEvent, { type: Type }>);
}

function toEvent({ data, session_id, seq, at }: Omit<Tables["events"], "type">): SessionEvent {
  return Object.assign(eventBody.parse(JSON.parse(data)), { session_id, seq, at });
}
