import type { Caller } from "../../access/roles.ts";
import { findApprovals } from "../../approvals/records.ts";
import { withdraw } from "../../approvals/withdraw.ts";
import type { PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { failureFields } from "../../events/failure.ts";
import type { EarlierMessage } from "../../events/schema.ts";
import { NO_USAGE } from "../../events/usage.ts";
import { type Session, titleOf } from "../../sessions/session.ts";
import {
  addTurn,
  awaitsWorker,
  latestTurn,
  type Turn,
  type TurnStatus,
  updateTurn,
} from "../../sessions/turn-records.ts";
import { agentOf, redactTerms, type SessionSetup, termsAfter } from "../../sessions/turn-terms.ts";
import { cancelWaitingChildren } from "../../store/family.ts";
import { type Fence, passFence } from "../../store/fence.ts";
import type { Alongside, Store } from "../../store/store.ts";
import type { App } from "../app.ts";
import { busy } from "./turn-errors.ts";

/** What a protocol keeps with a turn. */
export interface TurnLabels {
  echo?: Turn["echo"];
  /** By which the protocol can find the turn again. */
  mark?: string;
}

export interface Acceptance extends TurnLabels, Pick<Turn, "terms"> {
  caller: Caller;
  prompt: string;
  /** A conversation that the client had elsewhere, for a new session. */
  history?: EarlierMessage[];
  /** The session as it is, for a turn that may change its terms. */
  session?: { setup: SessionSetup };
  /** The session's latest turn, as the caller saw it. */
  follows?: Turn;
  /** The turn that ended as `waiting`, which this one carries on. */
  carriesOn?: Turn;
  alongside?: Alongside<Turn>;
  /** Of the session's serial order, in which `session` was read. */
  fence?: Fence;
}

export function newTurn(app: App, session: Session, accepted: Acceptance): Turn {
  const id = newId(16);
  // A client's system messages arrive as these, and are conversation text.
  const instructions = app.transcripts ? accepted.terms.instructions : undefined;
  return {
    id,
    session_id: session.id,
    tenant: accepted.caller.tenant,
    status: "queued",
    origin: accepted.carriesOn?.origin ?? id,
    next: null,
    first_seq: session.log.lastSeq + 1,
    last_seq: null,
    actor: accepted.caller.actor,
    terms: redactTerms(app.redactor, { ...accepted.terms, instructions }),
    echo: app.redactor.value(accepted.echo ?? {}),
    mark: accepted.mark ?? null,
    hidden: false,
    created_at: new Date().toISOString(),
    started_at: null,
    ended_at: null,
    handover: null,
    worker: null,
    cancelled_by: null,
    result: undefined,
  };
}

/** The turn and its first event are stored together, so that a crash leaves both or neither. */
export async function logAcceptance(
  app: App,
  session: Session,
  turn: Turn,
  accepted: Acceptance & { revision?: number; requireRoom?(transaction: Store): Promise<void> },
): Promise<void> {
  const { prompt, history, carriesOn, revision } = accepted;
  const before = carriesOn ? undefined : accepted.session?.setup;
  const setup = before && JSON.stringify({ ...before, terms: termsAfter(before.terms, turn.terms) });
  const { id: turn_id, origin, terms } = turn;
  const title = turn.first_seq === 1 ? titleOf(app, prompt) : undefined;
  await session.log.batch.commit(async (transaction) => {
    // Another process may have got in between the caller's look at the session and its holding it.
    if ((await latestTurn(transaction, session.id))?.id !== (carriesOn ?? accepted.follows)?.id)
      throw busy(session.id);
    await accepted.requireRoom?.(transaction);
    if (accepted.fence) await passFence(transaction, accepted.fence);
    await accepted.alongside?.(transaction, turn);
    await addTurn(transaction, turn);
    if (carriesOn) await updateTurn(transaction, carriesOn.id, { next: turn_id });
    // A session that says it is running, and that nobody holds, reads as interrupted.
    const status = awaitsWorker(turn) ? "queued" : "running";
    const change = { status, cancel_requested: 0, updated_at: turn.created_at, title, setup };
    await transaction.updateTable("sessions").set(change).where("id", "=", session.id).execute();
    const agent = agentOf(terms);
    session.log.appendIn(transaction, { type: "turn_accepted", turn_id, origin, prompt, agent, revision });
    if (history?.length) session.log.appendIn(transaction, { type: "history", messages: history });
    if (!carriesOn) await withdrawQuestions(session, transaction);
  });
}

/** From this commit on the turn has begun, and is never run again. */
export async function logDequeued(session: Session, turn: Turn): Promise<void> {
  const started_at = new Date().toISOString();
  await session.log.batch.commit(async (transaction) => {
    await updateTurn(transaction, turn.id, { status: "running", started_at, worker: turn.worker });
    await transaction
      .updateTable("sessions")
      .set({ status: "running" })
      .where("id", "=", session.id)
      .execute();
  });
  session.log.append({ type: "turn_dequeued" });
  turn.started_at = started_at;
}

/** An answer that its own turn did not use must not let a later turn's call through. */
async function withdrawQuestions({ id, log }: Session, store: Store): Promise<void> {
  for (const record of await findApprovals(store, { family: id, unused: true })) {
    await withdraw(store, log, record);
  }
  await cancelWaitingChildren(store, id);
}

/** The `result` of a turn that never got as far as logging its own. */
export async function logFailure(session: Session, error: PaddockError): Promise<TurnStatus> {
  const failure = failureFields(error);
  // On a full disk the result must still be shown. The next prompt takes the questions back too.
  await withdrawQuestions(session, session.store).catch(() => {});
  session.log.append({ type: "result", id: session.id, text: "", outputs: {}, usage: NO_USAGE, ...failure });
  return failure.status;
}

/** `lastSeq` is that of the turn's `result`. */
export async function logEnd(
  session: Session,
  turn: Turn,
  status: TurnStatus,
  lastSeq = session.log.lastSeq,
) {
  const ended_at = new Date().toISOString();
  await session.log.batch.commit(async (transaction) => {
    await updateTurn(transaction, turn.id, {
      status,
      last_seq: lastSeq,
      started_at: turn.started_at,
      ended_at,
    });
    const change = { status, cancel_requested: 0, updated_at: ended_at };
    await transaction.updateTable("sessions").set(change).where("id", "=", session.id).execute();
  });
}
