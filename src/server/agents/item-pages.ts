import { setImmediate as breathe } from "node:timers/promises";
import { type PageQuery, page } from "../../app/api/fields.ts";
import { badCursor } from "../../app/service/lists.ts";
import { readEvents, readPage } from "../../events/read-events.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { Store } from "../../store/store.ts";
import { originAt } from "./chain.ts";
import { type ItemChange, Items, keyOf } from "./items.ts";
import type { Item } from "./resources.ts";

/** A part of a session's log: the events from `first`, and before `end`. */
export interface Span {
  sessionId: string;
  first: number;
  end: number;
}

/** No message runs across one of these, so reading can begin there. */
const BOUNDARIES = ["turn_accepted", "tool_call"];
const EVENTS_PER_BREATH = 500;

/** Reads only the events around the page, however long its session or its turn. */
export async function itemPage(store: Store, span: Span, query: PageQuery) {
  const cursor = query.after === undefined ? undefined : await findCursor(store, span, query.after);
  const most = query.limit + 1;
  if (query.order === "asc") {
    const first = cursor === undefined ? span.first : cursor + 1;
    return page(await readItems(store, { ...span, first }, most), query);
  }
  const found: Item[] = [];
  for (let end = cursor ?? span.end; end > span.first && found.length < most; ) {
    const first = Math.max(span.first, await seqBefore(store, span.sessionId, end, BOUNDARIES, most));
    found.push(...(await readItems(store, { ...span, first, end })).reverse());
    end = first;
  }
  return page(found, query);
}

async function findCursor(store: Store, span: Span, id: string): Promise<number> {
  const key = keyOf(span.sessionId, id);
  if (key === undefined || key < span.first || key >= span.end) badCursor();
  const [item] = await readItems(store, { ...span, first: key, end: key + 1 });
  return item ? key : badCursor();
}

/** The first items that begin in a span. Each is read to its end, which may lie beyond. */
async function readItems(store: Store, span: Span, most = Number.POSITIVE_INFINITY): Promise<Item[]> {
  const items = new Items();
  const found = new Map<number, Item>();
  const open = new Set<number>();
  const keep = ({ key, item }: ItemChange) => {
    const isWanted = found.has(key) || (key >= span.first && key < span.end && found.size < most);
    if (!isWanted) return;
    found.set(key, item);
    if (item.status === "in_progress") open.add(key);
    else open.delete(key);
  };
  for await (const event of eventsFor(store, span)) {
    items.take(event).forEach(keep);
    if (open.size === 0 && (found.size >= most || event.seq + 1 >= span.end)) break;
    if (event.seq % EVENTS_PER_BREATH === 0) await breathe();
  }
  return [...found.values()];
}

/** From the boundary before the span. Of the turn up to there, only what its later items depend on. */
async function* eventsFor(store: Store, { sessionId, first }: Span): AsyncGenerator<SessionEvent> {
  const boundary = await seqBefore(store, sessionId, first + 1, BOUNDARIES);
  const accepted = await seqBefore(store, sessionId, first + 1, ["turn_accepted"]);
  for (const seq of new Set([await originAt(store, sessionId, first), accepted])) {
    if (seq > 0 && seq < boundary) yield* await readPage(store, sessionId, { afterSeq: seq - 1, rowsMax: 1 });
  }
  yield* readEvents(store, sessionId, undefined, boundary - 1);
}

/** The `nth` event of these types, counted back from before `end`. It is 0 if there are fewer. */
async function seqBefore(store: Store, sessionId: string, end: number, types: string[], nth = 1) {
  const row = await store
    .selectFrom("events")
    .select("seq")
    .where("session_id", "=", sessionId)
    .where("seq", "<", end)
    .where("type", "in", types)
    .orderBy("seq", "desc")
    .limit(1)
    .offset(nth - 1)
    .executeTakeFirst();
  return row?.seq ?? 0;
}
