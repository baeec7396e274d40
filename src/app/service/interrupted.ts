import { readPage } from "../../events/read-events.ts";
import { findSession, sessionLockName } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { awaitsWorker, findTurn, isUnfinished, type Turn, UNFINISHED } from "../../sessions/turn-records.ts";
import { heldLocks, isLocked } from "../../store/locks.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { chargeCrashedCalls } from "../sessions/usage.ts";
import { callerOfTurn } from "./handover.ts";
import { observeTurn } from "./observers.ts";
import type { Service } from "./service.ts";
import { ANOTHER_PROCESS, cancellation, interruption, unlessBusy } from "./turn-errors.ts";
import { logEnd, logFailure } from "./turn-log.ts";

/** Subscribers may have been shown events that were not stored, and their numbers must not be used again. */
const UNSTORED_EVENTS_MAX = 1_000_000;

type Seen = Pick<Tables["turns"], "id" | "session_id" | "status" | "handover">;

/** Ends the turns whose process is gone, so that their followers get a result and their sessions go on. */
export async function markInterrupted(service: Service): Promise<void> {
  const { store } = service.app;
  const unfinished = await store
    .selectFrom("turns")
    .innerJoin("sessions", "sessions.id", "turns.session_id")
    .select(["turns.id", "session_id", "turns.status", "handover", "cancel_requested"])
    .where("turns.status", "in", UNFINISHED)
    .execute();
  const doubted = unfinished.filter(
    (turn) => !service.runner.isWorking(turn.session_id) && (!awaitsWorker(turn) || turn.cancel_requested),
  );
  if (doubted.length === 0) return;
  // One look for all the turns of a cluster. `endIfAbandoned` looks again at the few that are left.
  const held = new Set(await heldLocks(store, sessionLockName("")));
  for (const turn of doubted.filter(({ session_id }) => !held.has(sessionLockName(session_id)))) {
    await service.serial.run(turn.session_id, async () =>
      endIfAbandoned(service, await findTurn(store, turn.id)),
    );
  }
}

/** For one that awaits a worker, it takes a cancellation to be given up. */
async function isAbandoned(store: Store, turn: Seen): Promise<boolean> {
  if (awaitsWorker(turn) && !(await findSession(store, turn.session_id)).cancel_requested) return false;
  return !(await isLocked(store, sessionLockName(turn.session_id)));
}

/** On a server, call it in the session's serial order. Says whether it ended the turn. */
export async function endIfAbandoned(service: Service, seen: Turn | undefined): Promise<boolean> {
  const { app, feed } = service;
  if (!seen || !isUnfinished(seen) || !(await isAbandoned(app.store, seen))) return false;
  const session = await Session.hold(app, seen.session_id).catch(unlessBusy);
  // Another process has just come for it too.
  if (!session) return false;
  try {
    // Its process may have finished it after all.
    const turn = await findTurn(app.store, seen.id);
    if (!turn || !isUnfinished(turn)) return true;
    if (awaitsWorker(turn)) {
      const status = await logFailure(session, cancellation({ actor: turn.cancelled_by ?? ANOTHER_PROCESS }));
      await logEnd(session, turn, status);
      observeTurn(service, session, turn, callerOfTurn(turn)).end(status);
      return true;
    }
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
    observeTurn(service, session, turn, callerOfTurn(turn)).end(status);
    return true;
  } finally {
    await session.release();
    feed.wake(seen.session_id);
  }
}
