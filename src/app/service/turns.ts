import { setTimeout as sleep } from "node:timers/promises";
import { type Caller, requirePermission } from "../../access/roles.ts";
import type { PaddockError } from "../../base/errors.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { lastSeqOf } from "../../events/last-seq.ts";
import type { EarlierMessage, SessionEvent } from "../../events/schema.ts";
import { requestCancel, sessionLockName } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import {
  awaitsWorker,
  findTurn,
  isUnfinished,
  latestTurn,
  readTurns,
  selectTurns,
  type Turn,
  updateTurn,
} from "../../sessions/turn-records.ts";
import { type TurnTerms, termsOfTurn } from "../../sessions/turn-terms.ts";
import { unfinishedTurn } from "../../sessions/unfinished-turn.ts";
import { isLocked } from "../../store/locks.ts";
import type { Alongside, Store } from "../../store/store.ts";
import { holding } from "../choose-work.ts";
import { killSession, STOP_WAIT_MS } from "../sessions.ts";
import { endIfAbandoned } from "./interrupted.ts";
import { observeTurn } from "./observers.ts";
import { rehearse } from "./plan-turn.ts";
import type { Service } from "./service.ts";
import {
  type ApiSession,
  getConversation,
  getSession,
  type SessionRequest,
  storeDraft,
  withDraft,
} from "./sessions.ts";
import { busy, cancellation } from "./turn-errors.ts";
import { logAcceptance, logEnd, logFailure, newTurn, type TurnLabels } from "./turn-log.ts";

const STOP_POLL_MS = 25;

export interface TurnRequest extends TurnLabels {
  prompt: string;
  /** Over the session's, from this turn on. */
  terms?: TurnTerms;
  alongside?: Alongside<Turn>;
}

/** Makes a session with no turn. All that would refuse its first turn refuses this, and then nothing is made. */
export async function createSession(
  service: Service,
  caller: Caller,
  request: SessionRequest,
  alongside?: Alongside<Session>,
): Promise<ApiSession> {
  requirePermission(caller, "run");
  service.runner.requireOpen();
  const id = await withDraft(service, caller, request, async (session) => {
    await rehearse(service, caller, session);
    await (await storeDraft(service.appFor(caller), session, alongside)).release();
    return session.id;
  });
  return getSession(service, caller, id);
}

/** Makes a session and starts its first turn. `history` is a conversation that the client had elsewhere. */
export async function startSession(
  service: Service,
  caller: Caller,
  about: SessionRequest,
  request: TurnRequest & { history?: EarlierMessage[] },
): Promise<Turn> {
  requirePermission(caller, "run");
  requireText(request.prompt);
  return withDraft(service, caller, about, (session) => {
    const terms = termsOfTurn(session.setup.terms, request.terms);
    return service.runner.launch({ ...request, caller, session, isStored: false, terms });
  });
}

/** Starts a session's next turn. With `after`, only if that turn is still its latest. */
export async function startTurn(
  service: Service,
  caller: Caller,
  sessionId: string,
  request: TurnRequest & { after?: string },
): Promise<Turn> {
  requirePermission(caller, "run");
  requireText(request.prompt);
  return service.serial.run(sessionId, async (fence) => {
    const session = await getConversation(service, caller, sessionId);
    if (request.after !== undefined)
      requireLatest(request.after, await latestTurn(service.app.store, sessionId));
    const latest = await lastEndedTurn(service, sessionId);
    if (latest?.status === "waiting") throw stillWaiting(latest);
    const terms = termsOfTurn(session.setup.terms, request.terms);
    return service.runner.launch({
      ...request,
      caller,
      session,
      isStored: true,
      terms,
      follows: latest,
      fence,
    });
  });
}

/** The session's latest turn, which must be over. Call it in the session's serial order. */
export async function lastEndedTurn(service: Service, sessionId: string): Promise<Turn | undefined> {
  await service.runner.requireIdle(sessionId);
  const latest = await latestTurn(service.app.store, sessionId);
  if (!latest || !isUnfinished(latest)) return latest;
  if (!(await endIfAbandoned(service, latest))) throw busy(sessionId);
  return latestTurn(service.app.store, sessionId);
}

export async function getTurn(
  { app }: Service,
  { tenant }: Pick<Caller, "tenant">,
  id: string,
): Promise<Turn> {
  const turn = await findTurn(app.store, id);
  if (turn?.tenant !== tenant) throw notFound("turn", id);
  return turn;
}

/** The project's latest turns with this mark, the newest first. */
export function markedTurns(
  { app }: Service,
  { tenant }: Caller,
  mark: string,
  most: number,
): Promise<Turn[]> {
  const query = selectTurns(app.store).where("tenant", "=", tenant).where("mark", "=", mark);
  return readTurns(query.orderBy("created_at", "desc").orderBy("first_seq", "desc").limit(most));
}

/** A turn's events, from `turn_accepted` or from after `afterSeq`, to its `result`, stored or live. */
export async function* followTurn(
  { app, feed }: Service,
  turn: Turn,
  signal: AbortSignal,
  afterSeq = 0,
): AsyncGenerator<SessionEvent> {
  // Whatever the position, the result must be met, or the stream would run on into the next turn.
  const lastSeq = afterSeq === 0 ? 0 : await lastSeqOfTurn(app.store, turn);
  const from = Math.max(turn.first_seq, Math.min(afterSeq + 1, lastSeq));
  for await (const event of feed.follow(turn.session_id, from - 1, signal)) {
    if (event.seq > afterSeq) yield event;
    if (event.type === "result") return;
  }
}

async function lastSeqOfTurn(store: Store, { id, session_id }: Turn): Promise<number> {
  const ofSession = await lastSeqOf(store, session_id);
  return (await findTurn(store, id))?.last_seq ?? ofSession;
}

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
    await untilBegunOrEnded(service, turn.id);
  }
  await killSession(service.app, sessionId, new AbortController().signal);
  await untilOver(service, sessionId);
}

/** Whoever holds its session just now may be a worker, or only a reader of its stage. */
async function untilBegunOrEnded(service: Service, turnId: string): Promise<void> {
  for (const deadline = Date.now() + STOP_WAIT_MS; Date.now() < deadline; await sleep(STOP_POLL_MS)) {
    const turn = await findTurn(service.app.store, turnId);
    if (!turn || !awaitsWorker(turn) || (await endIfAbandoned(service, turn))) return;
  }
}

/** A session has its new status a moment before its turn does. */
async function untilOver({ app: { store } }: Service, sessionId: string): Promise<void> {
  for (const deadline = Date.now() + STOP_WAIT_MS; Date.now() < deadline; await sleep(STOP_POLL_MS)) {
    if (!(await unfinishedTurn(store, sessionId)) || !(await isLocked(store, sessionLockName(sessionId))))
      return;
  }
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

export function labelsOf({ echo, mark }: Turn): TurnLabels {
  return { echo, mark: mark ?? undefined };
}

function requireText(prompt: string): void {
  if (prompt.trim() === "")
    throw new Problem("invalid_request", "The message is empty.", "Say what the agent is to do.");
}

function requireLatest(id: string, latest: Turn | undefined): void {
  if (latest?.id === id) return;
  const message = `The session has gone on since that turn. Its latest is ${latest?.id}.`;
  throw new Problem(
    "not_latest",
    message,
    "Continue from the latest, since a session's files cannot go back.",
  );
}

function stillWaiting({ session_id, result }: Turn): Problem {
  const ids = result?.approvals?.map(({ id }) => id).join(", ");
  const message = `Session ${session_id} is waiting for an answer to ${ids}.`;
  return new Problem("waiting", message, "Answer it, or cancel the turn.");
}
