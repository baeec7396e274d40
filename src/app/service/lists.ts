import { setImmediate as nextTurn } from "node:timers/promises";
import { type SelectQueryBuilder, sql } from "kysely";
import type { Caller } from "../../access/roles.ts";
import { errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { readTurns, selectTurns, type Turn } from "../../sessions/turn-records.ts";
import { selectRuns, toRun } from "../../workflows/embedded/records.ts";
import { type PageQuery, page } from "../api/fields.ts";
import { countStaged } from "../review/staged-files.ts";
import type { Service } from "./service.ts";
import { type ApiSession, getSession, toApiSession } from "./sessions.ts";
import { getTurn } from "./turns.ts";

const BEYOND = { asc: ">", desc: "<" } as const;

/** One more than a page of rows, in the order of a time and then of their id. `timeOf` throws for a wrong cursor. */
export async function rowsByTime<DB, Table extends keyof DB, Row>(
  rows: SelectQueryBuilder<DB, Table, Row>,
  time: "created_at" | "asked_at",
  { after, limit, order }: PageQuery,
  timeOf: (id: string) => Promise<string>,
): Promise<Row[]> {
  const [byTime, byId] = [sql.ref(time), sql.ref("id")];
  const lastTime = after === undefined ? undefined : await timeOf(after).catch(badCursor);
  const isBeyond = sql<boolean>`(${byTime}, ${byId}) ${sql.raw(BEYOND[order])} (${lastTime}, ${after})`;
  const rest = after === undefined ? rows : rows.where(isBeyond);
  return rest
    .orderBy(byTime, order)
    .orderBy(byId, order)
    .limit(limit + 1)
    .execute();
}

/** In the order of their names. A file that cannot be read is left out, and says why when it is asked for. */
export async function pageByName<Item>(
  { app }: Service,
  noun: string,
  sorted: readonly string[],
  query: PageQuery,
  read: (name: string) => Promise<Item>,
) {
  const names = query.order === "desc" ? sorted.toReversed() : sorted;
  if (query.after !== undefined && !names.includes(query.after)) badCursor();
  const found: Item[] = [];
  for (const name of names.slice(names.indexOf(query.after ?? "") + 1)) {
    if (found.length > query.limit) break;
    await read(name).then(
      (item) => found.push(item),
      (error) => app.warn(`The ${noun} ${name} cannot be read: ${errorMessage(error)}`),
    );
    await nextTurn();
  }
  return page(found, query);
}

/** Runs have a list of their own, and their steps' sessions are found through them. */
export async function listSessions(service: Service, caller: Caller, query: PageQuery) {
  const rows = service.app.store
    .selectFrom("sessions")
    .selectAll()
    .where("tenant", "=", caller.tenant)
    .where("kind", "!=", "workflow")
    .where("parent", "is", null);
  const timeOf = timeOfSession(service, caller);
  return page((await rowsByTime(rows, "created_at", query, timeOf)).map(toApiSession), query);
}

export async function listRuns(
  service: Service,
  caller: Caller,
  query: PageQuery & { workflow?: string; status?: string },
) {
  const { workflow, status } = query;
  const { store } = service.app;
  let own = selectRuns(store).where("tenant", "=", caller.tenant);
  if (workflow !== undefined) own = own.where("workflow", "=", workflow);
  if (status !== undefined) own = own.where("status", "=", status);
  const rows = store.selectFrom(own.as("own")).selectAll();
  return page(
    (await rowsByTime(rows, "created_at", query, timeOfSession(service, caller))).map(toRun),
    query,
  );
}

/** Looks at only so many sessions, so a page may be short with more to come. `next` is the last that it looked at. */
export async function listStaged(service: Service, caller: Caller, query: PageQuery) {
  const { store } = service.app;
  const own = store.selectFrom("sessions").selectAll().where("tenant", "=", caller.tenant);
  // A child's changes are staged with its parent's.
  const rows = own.where("kind", "!=", "child");
  const scan = { ...query, limit: LIMITS.stagedScanSessions };
  const records = await rowsByTime(rows, "created_at", scan, timeOfSession(service, caller));
  const found: Array<{ session: ApiSession; staged_files: number | null }> = [];
  let next: string | null = null;
  for (const [index, record] of records.entries()) {
    if (found.length === query.limit || index === scan.limit) return { found, next };
    next = record.id;
    const staged_files = await countStaged(service.app, record);
    if (staged_files !== 0) found.push({ session: toApiSession(record), staged_files });
    await nextTurn();
  }
  return { found, next: null };
}

function timeOfSession(service: Service, caller: Caller) {
  return async (id: string) =>
    service.justRemoved.get(`${caller.tenant} ${id}`) ?? (await getSession(service, caller, id)).created_at;
}

/** With `onlyOrigins`, turns that only carry another on are left out. */
export async function listTurns(
  service: Service,
  caller: Caller,
  sessionId: string,
  query: PageQuery & { onlyOrigins?: boolean },
) {
  const { after, limit, order } = query;
  await getSession(service, caller, sessionId);
  let rows = selectTurns(service.app.store).where("session_id", "=", sessionId);
  if (query.onlyOrigins) rows = rows.whereRef("id", "=", "origin");
  if (after !== undefined) {
    const last: Turn = await getTurn(service, caller, after).catch(badCursor);
    if (last.session_id !== sessionId) badCursor();
    rows = rows.where("first_seq", BEYOND[order], last.first_seq);
  }
  return page(await readTurns(rows.orderBy("first_seq", order).limit(limit + 1)), query);
}

export function badCursor(): never {
  throw new Problem("invalid_request", "after names no item of this list.", "Start from the first page.", {
    param: "after",
  });
}
