import { setTimeout as sleep } from "node:timers/promises";
import { type Caller, requirePermission } from "../../access/roles.ts";
import type { PaddockError } from "../../base/errors.ts";
import { notFound } from "../../base/problem.ts";
import { requestCancel, sessionLockName } from "../../sessions/records.ts";
import { awaitsWorker, findTurn, latestTurn, type Turn, updateTurn } from "../../sessions/turn-records.ts";
import { unfinishedTurn } from "../../sessions/unfinished-turn.ts";
import { isLocked } from "../../store/locks.ts";
import type { Store } from "../../store/store.ts";
import { holding } from "../review/choose-work.ts";
import { killSession, STOP_WAIT_MS } from "../sessions/sessions.ts";
import { endIfAbandoned } from "./interrupted.ts";
import { observeTurn } from "./observers.ts";
import type { Service } from "./service.ts";
import { getConversation } from "./sessions.ts";
import { cancellation } from "./turn-errors.ts";
import { logAcceptance, logEnd, logFailure, newTurn } from "./turn-log.ts";
import { getTurn, labelsOf, lastEndedTurn } from "./turns.ts";

const STOP_POLL_MS = 25;

/**
 * Stops what a session is doing or waiting for, and returns its latest turn once that has ended. With `turnId`,
 * a later task of the session is left alone.
 */
export async function cancelTurn(service: Service, caller: Caller, sessionId: string, turnId?: string) {
  requirePermission(caller, "run");
  const { store } = service.app;
  return service.serial.run(sessionId, async () => {
    await getConversation(service, caller, sessionId);
    const meant = turnId === undefined ? undefined : await getTurn(service, caller, turnId);
    if (meant && meant.session_id !== sessionId) throw notFound("turn", meant.id);
    if (meant && meant.origin !== (await latestTurn(store, sessionId))?.origin) return meant;
    await service.runner.stop(sessionId, cancellation(caller));
    await stopElsewhere(service, caller, sessionId);
    const latest = await lastEndedTurn(service, sessionId);
    return latest?.status === "waiting" ? endWait(service, caller, latest, cancellation(caller)) : latest;
  });
}

/** Another process may be running the session's turn, or no worker may have taken it up yet. */
async function stopElsewhere(service: Service, { actor }: Caller, sessionId: string): Promise<void> {
  const { store } = service.app;
  const turn = await unfinishedTurn(store, sessionId);
  if (turn) await updateTurn(store, turn.id, { cancelled_by: actor });
  if (turn && awaitsWorker(turn)) {
    await requestCancel(store, sessionId);
    await pollUntil(() => hasBegunOrEnded(service, turn.id));
  }
  await killSession(service.app, sessionId, new AbortController().signal);
  await pollUntil(() => isOver(store, sessionId));
}

/** Gives up in silence. The caller then finds the session still busy. */
async function pollUntil(isSo: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + STOP_WAIT_MS;
  while (Date.now() < deadline && !(await isSo())) await sleep(STOP_POLL_MS);
}

/** Whoever holds its session just now may be a worker, or only a reader of its stage. */
async function hasBegunOrEnded(service: Service, turnId: string): Promise<boolean> {
  const turn = await findTurn(service.app.store, turnId);
  return !turn || !awaitsWorker(turn) || endIfAbandoned(service, turn);
}

/** A session has its new status a moment before its turn does. */
async function isOver(store: Store, sessionId: string): Promise<boolean> {
  return !(await unfinishedTurn(store, sessionId)) || !(await isLocked(store, sessionLockName(sessionId)));
}

/** Follows a waiting turn with one that does nothing but fail. Call it in the session's serial order. */
export async function endWait(
  service: Service,
  caller: Caller,
  waiting: Turn,
  reason: PaddockError,
): Promise<Turn> {
  const app = service.appFor(caller);
  const id = await holding(app, waiting.session_id, async (session) => {
    const accepted = { ...labelsOf(waiting), caller, prompt: "", terms: waiting.terms, carriesOn: waiting };
    const turn = newTurn(app, session, accepted);
    await logAcceptance(app, session, turn, accepted);
    const status = await logFailure(session, reason);
    await logEnd(session, turn, status);
    observeTurn(service, session, turn, caller).end(status);
    return turn.id;
  });
  service.feed.wake(waiting.session_id);
  return getTurn(service, caller, id);
}
