import { inParallel } from "../bucket/in-parallel.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { bytesOf, isShelved, unshelve } from "./large-values.ts";
import type { EventOf, SessionEvent } from "./schema.ts";

const ROWS_PER_PAGE = 500;

type Row = Omit<Tables["events"], "type">;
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

function readRows(store: Store, sessionId: string, page: Page): Promise<Row[]> {
  return rowsOf(store, sessionId, page).select(["session_id", "seq", "at", "data"]).execute();
}

export async function readPage(store: Store, sessionId: string, page: Page): Promise<SessionEvent[]> {
  return toEvents(store, await readRows(store, sessionId, page));
}

/** As many of those rows as fit in `bytesMax`, and at least one. */
export async function readSmallPage(store: Store, sessionId: string, page: Page, bytesMax: number) {
  const sizes = await rowsOf(store, sessionId, page)
    .select(({ fn }) => fn<number>("octet_length", ["data"]).as("bytes"))
    .execute();
  if (sizes.length === 0) return [];
  const rowsMax = countFitting(sizes, bytesMax);
  const rows = await readRows(store, sessionId, { ...page, rowsMax });
  // A row that points into the bucket stands for more than it holds.
  const trueSizes = rows.map(({ data }) => ({ bytes: bytesOf(data) }));
  return toEvents(store, rows.slice(0, countFitting(trueSizes, bytesMax)));
}

function countFitting(sizes: ReadonlyArray<{ bytes: number }>, bytesMax: number): number {
  let total = 0;
  const fitting = sizes.filter(({ bytes }) => {
    total += bytes;
    return total <= bytesMax;
  });
  return Math.max(1, fitting.length);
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
  return row && ((await toEvents(store, [row]))[0] as Extract<SessionEvent, { type: Type }>);
}

async function toEvents(store: Store, rows: Row[]): Promise<SessionEvent[]> {
  if (rows.length === 0) return [];
  const shelved = rows.filter(({ data }) => isShelved(data));
  if (shelved.length > 0) {
    await inParallel(shelved, async (row) => {
      row.data = await unshelve(store, row.session_id, row.data);
    });
  }
  // The schemas are slow to build, and a session's first turn reads no event.
  const { eventBody } = await import("./schema.ts");
  return rows.map(({ data, session_id, seq, at }) =>
    Object.assign(eventBody.parse(JSON.parse(data)), { session_id, seq, at }),
  );
}
