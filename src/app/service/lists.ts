import type { Caller } from "../../access/roles.ts";
import { Problem } from "../../base/problem.ts";
import { readTurns, selectTurns, type Turn } from "../../sessions/turn-records.ts";
import { type PageQuery, page } from "../api/fields.ts";
import type { Service } from "./service.ts";
import { getSession, toApiSession } from "./sessions.ts";
import { getTurn } from "./turns.ts";

export const BEYOND = { asc: ">", desc: "<" } as const;

export async function listSessions(service: Service, caller: Caller, query: PageQuery) {
  const { after, limit, order } = query;
  let rows = service.app.store.selectFrom("sessions").selectAll().where("tenant", "=", caller.tenant);
  if (after !== undefined) {
    const last = await getSession(service, caller, after).catch(badCursor);
    rows = rows.where(({ eb, refTuple, tuple }) =>
      eb(refTuple("created_at", "id"), BEYOND[order], tuple(last.created_at, last.id)),
    );
  }
  const found = await rows
    .orderBy("created_at", order)
    .orderBy("id", order)
    .limit(limit + 1)
    .execute();
  return page(found.map(toApiSession), query);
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
