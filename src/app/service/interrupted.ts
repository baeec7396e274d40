import { asProblem } from "../../base/problem.ts";
import { readPage } from "../../events/read-events.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { findTurn, isUnfinished, type Turn, UNFINISHED } from "../../sessions/turn-records.ts";
import { isLocked } from "../../store/locks.ts";
import { chargeCrashedCalls } from "../usage.ts";
import { observeTurn } from "./observers.ts";
import type { Service } from "./service.ts";
import { interruption } from "./turn-errors.ts";
import { logEnd, logFailure } from "./turn-log.ts";

/** Subscribers may have been shown events that were not stored, and their numbers must not be used again. */
const UNSTORED_EVENTS_MAX = 1_000_000;

/** Ends the turns whose process is gone, so that their followers get a result and their sessions go on. */
export async function markInterrupted(service: Service): Promise<void> {
  const { store } = service.app;
  const query = store.selectFrom("turns").select(["id", "session_id"]).where("status", "in", UNFINISHED);
  for (const { id, session_id } of await query.execute()) {
    if (service.runner.isWorking(session_id)) continue;
    await service.serial.run(session_id, async () => endIfAbandoned(service, await findTurn(store, id)));
  }
}

/** Call it in the session's serial order. Says whether it ended the turn. */
export async function endIfAbandoned(service: Service, seen: Turn | undefined): Promise<boolean> {
  const { app, feed } = service;
  if (!seen || !isUnfinished(seen) || (await isLocked(app.store, sessionLockName(seen.session_id))))
    return false;
  const session = await Session.hold(app, seen.session_id).catch((error) => {
    if (asProblem(error).code !== "busy") throw error;
  });
  // Another process has just come for it too.
  if (!session) return false;
  try {
    // Its process may have finished it after all.
    const turn = await findTurn(app.store, seen.id);
    if (!turn || !isUnfinished(turn)) return true;
    await chargeCrashedCalls(app);
    const page = { afterSeq: turn.first_seq, rowsMax: 1, onlyType: "result" } as const;
    const [logged] = await readPage(app.store, session.id, page);
    const status = logged?.type === "result" ? logged.status : "interrupted";
    if (!logged) {
      session.log.lastSeq += UNSTORED_EVENTS_MAX;
      await logFailure(
        session,
        interruption("the process that ran it ended, or could not write to its disk"),
      );
    }
    await logEnd(session, turn, status, logged?.seq);
    observeTurn(service, session, turn, { tenant: turn.tenant, actor: turn.actor, roles: [] }).end(status);
    return true;
  } finally {
    await session.release();
    feed.wake(seen.session_id);
  }
}
