import { type Caller, requirePermission } from "../../access/roles.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { lastSeqOf } from "../../events/last-seq.ts";
import type { EarlierMessage, SessionEvent } from "../../events/schema.ts";
import type { Session } from "../../sessions/session.ts";
import {
  findTurn,
  isUnfinished,
  latestTurn,
  readTurns,
  selectTurns,
  type Turn,
} from "../../sessions/turn-records.ts";
import { type TurnTerms, termsOfTurn } from "../../sessions/turn-terms.ts";
import type { Alongside, Store } from "../../store/store.ts";
import { endIfAbandoned } from "./interrupted.ts";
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
import { busy } from "./turn-errors.ts";
import type { TurnLabels } from "./turn-log.ts";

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
