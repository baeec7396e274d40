import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import { Turnstile } from "../base/turnstile.ts";
import type { EventLog } from "../events/event-log.ts";
import { readEvents } from "../events/read-events.ts";
import { redactRecord } from "../events/redact.ts";
import type { Answer, Approval, Card, Decision } from "../events/schema.ts";
import { withoutCall } from "../events/transcript.ts";
import { cancelWaitingChildren } from "../store/family.ts";
import type { Store } from "../store/store.ts";
import type { Asking, OnAsk, Prompt } from "./asking.ts";
import { answeredEvent } from "./closed.ts";
import { hearAnswer } from "./hear.ts";
import { keysOf } from "./keys.ts";
import { type ApprovalRecord, addApproval, findApprovals, isOpen, markUnused, markUsed } from "./records.ts";
import { withdraw } from "./withdraw.ts";

export interface ApproverParts {
  store: Store;
  log: EventLog;
  asking: Asking;
  signal: AbortSignal;
  /** Stops the turn's clock meanwhile. */
  idle<T>(waiting: Promise<T>): Promise<T>;
}

/** A decision, or the question that has been left for later. */
export type Reply = { decision: Decision } | { open: Approval };

/** Puts one turn's questions to a person, and finds the answers to those of earlier turns. */
export class Approver {
  /** The questions that the turn must end to wait for. */
  readonly open = new Map<string, Approval>();
  readonly #logged = new Set<string>();
  /** The answers that this turn has spent, by the id of the call that each let run. */
  readonly #spent = new Map<string, string>();
  /** The person sees one card at a time, of this agent or of a child. */
  readonly #screen = new Turnstile(1);
  readonly #stopped = new AbortController();
  #asking: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: ApproverParts) {}

  /** One at a time, so that a person sees one card and an answer for the session covers the next. */
  ask(card: Card): Promise<Reply> {
    return this.#inOrder(() => this.#ask(card));
  }

  /** The same for a frame, whose answer decides nothing. It gives a decision only to say that none can be shown. */
  present(card: Card): Promise<Reply | { answer: Answer }> {
    return this.#inOrder(async () => {
      const { own } = await this.#recall(card);
      const refusal = own?.answer ? undefined : this.#refusalToAsk(card);
      if (refusal) {
        const reason = `a frame needs an answer, and ${refusal}. Use words instead`;
        return { decision: { verdict: "deny", reason, source: card.source } };
      }
      const approval = own?.approval ?? (await this.#raise(card));
      const record = own?.answer ? own : await this.#hear(approval);
      if (!record?.answer) {
        await this.awaitFor(card.call_id, [approval]);
        return { open: approval };
      }
      await this.#spend(record, record.answer);
      return { answer: record.answer };
    });
  }

  /** Raises the question for a call that cannot run yet, and leaves any answer for when it can. */
  foresee(card: Card): Promise<void> {
    return this.#inOrder(async () => {
      const { own, remembered } = await this.#recall(card);
      if (own?.answer || remembered || this.#refusalToAsk(card)) return;
      const approval = own?.approval ?? (await this.#raise(card));
      this.open.set(approval.id, approval);
    });
  }

  /** A person's denial of a held call stands, whatever has become of the rule that asked. */
  earlierDenial(card: Card): Promise<Reply | undefined> {
    return this.#inOrder(async () => {
      const { own } = await this.#recall(card);
      return own?.answer?.verdict === "denied" ? this.#use(own, own.answer, own.approval) : undefined;
    });
  }

  /** Tells the agent what became of each connection and call that could not be held, and was denied for now. */
  async followUp(stillAsks: (approval: Approval) => boolean): Promise<void> {
    const { store, log } = this.parts;
    for await (const event of readEvents(store, log.sessionId, "approval_answered")) {
      if (event.type === "approval_answered") this.#logged.add(event.id);
    }
    for (const earlier of await findApprovals(store, { session: log.sessionId, unused: true })) {
      const { id, kind, name, summary, by_retry } = earlier.approval;
      if (kind !== "connection" && !by_retry) continue;
      if (this.#logged.has(id)) continue;
      const subject = kind === "connection" ? { destination: name } : { call: `${name} ${summary}` };
      if (isOpen(earlier) && !stillAsks(earlier.approval)) {
        await withdraw(store, log, earlier, subject);
        continue;
      }
      const record = isOpen(earlier) ? await this.#hear(earlier.approval) : earlier;
      if (!record?.answer) {
        if (this.#onAsk(earlier.approval) === "wait") this.open.set(id, earlier.approval);
        continue;
      }
      log.append({ ...answeredEvent(earlier.approval, record.answer), ...subject });
      // An answer for once is used by the retry.
      if (record.answer.verdict === "once" && kind !== "frame") this.#logged.add(id);
      else await markUsed(store, { ...record, answer: this.#keptOf(record.answer) });
    }
  }

  /** Shows a card in its turn, with the clock stopped. Nothing, if it was taken back. */
  async show(approval: Approval, signal: AbortSignal): Promise<Answer | undefined> {
    const prompt = this.#onAsk(approval);
    if (typeof prompt !== "function") return undefined;
    try {
      return await this.parts.idle(this.#screen.pass(undefined, signal, () => prompt(approval, signal)));
    } catch (error) {
      if (error !== signal.reason) throw error;
      return undefined;
    }
  }

  /** Waits for what an admitted call asks: its frame, or its child's questions. Its own leave holds for its return. */
  async awaitFor(callId: string, approvals: readonly Approval[]): Promise<void> {
    for (const approval of approvals) this.open.set(approval.id, approval);
    const leave = this.#spent.get(callId);
    if (leave !== undefined) await markUnused(this.parts.store, leave);
  }

  /** The same for those that earlier turns' children left open. */
  async awaitChildren(): Promise<void> {
    const { store, log } = this.parts;
    for (const record of await findApprovals(store, { withChildren: log.sessionId, unused: true })) {
      const { approval, session_id } = record;
      const waits = session_id !== log.sessionId && isOpen(record) && this.#onAsk(approval) === "wait";
      if (waits) this.open.set(approval.id, approval);
    }
  }

  /** Takes back any card that is showing. */
  async stop(): Promise<void> {
    this.#stopped.abort(new Error("The turn has ended."));
    await this.#asking;
  }

  /** Withdraws the questions that nothing waits for. If the task is over, unused answers lapse too. */
  async tidy({ isOver }: { isOver: boolean }): Promise<void> {
    const { store, log } = this.parts;
    for (const record of await findApprovals(store, { withChildren: log.sessionId, unused: true })) {
      if (!this.open.has(record.approval.id) && (isOver || !record.answer))
        await withdraw(store, log, record);
    }
    if (isOver) await cancelWaitingChildren(store, log.sessionId);
  }

  #inOrder<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#asking.then(step);
    this.#asking = result.catch(() => {});
    return result;
  }

  async #ask(card: Card): Promise<Reply> {
    const { own, remembered } = await this.#recall(card);
    if (own?.answer) return this.#use(own, own.answer, card);
    if (remembered) return { decision: { verdict: "allow", source: card.source, approval: remembered } };
    const refusal = this.#refusalToAsk(card);
    if (refusal)
      return { decision: { verdict: "deny", reason: `${card.reason}, and ${refusal}`, source: card.source } };

    const approval = own?.approval ?? (await this.#raise(card));
    const heard = await this.#hear(approval);
    if (heard?.answer) return this.#use(heard, heard.answer, card);
    this.open.set(approval.id, approval);
    return { open: approval };
  }

  async #recall(card: Card) {
    const { store, log } = this.parts;
    const { callKey, subjectKey } = keysOf(card);
    const records = await findApprovals(store, { session: log.sessionId, subjectKey });
    return {
      own: records.find((record) => record.callKey === callKey && !record.used),
      remembered: records.find(({ answer }) => answer?.verdict === "session")?.approval.id,
    };
  }

  #onAsk({ kind }: Card): OnAsk {
    return this.parts.asking[kind === "connection" || kind === "frame" ? kind : "tool"];
  }

  #refusalToAsk(card: Card): string | undefined {
    const onAsk = this.#onAsk(card);
    if (typeof onAsk === "object") return onAsk.denyBecause;
    return this.open.size < LIMITS.questionsPerTurn
      ? undefined
      : `${this.open.size} questions are open already`;
  }

  async #raise(card: Card): Promise<Approval> {
    const { log, asking } = this.parts;
    const expires_at = new Date(Date.now() + asking.expirySeconds * 1000).toISOString();
    const approval = redactRecord(log.redactor, { id: newId(8), ...card, expires_at });
    const stored = asking.transcripts ? approval : withoutCall(approval);
    await log.batch.commit(async (transaction) => {
      await addApproval(transaction, log.sessionId, stored, keysOf(card));
      log.appendIn(transaction, { type: "approval_requested", approval });
    });
    return approval;
  }

  /** Nothing, if there is no person to ask. */
  async #hear(approval: Approval): Promise<ApprovalRecord | undefined> {
    const { log, signal, idle } = this.parts;
    if (typeof this.#onAsk(approval) !== "function") return undefined;
    const ended = AbortSignal.any([signal, this.#stopped.signal]);
    ended.throwIfAborted();
    const prompt: Prompt = (...asked) => this.show(...asked);
    return idle(hearAnswer(log, approval, prompt, ended, (answer) => this.#keptOf(answer)));
  }

  /** What was typed into a frame is conversation. Erasing it later would leave it in the database's free pages. */
  #keptOf(answer: Answer): Answer {
    return this.parts.asking.transcripts ? answer : { ...answer, values: undefined };
  }

  /** The answer is spent before the effect begins, so that a crash cannot make it count twice. */
  async #spend(record: ApprovalRecord, answer: Answer): Promise<void> {
    const { store, log } = this.parts;
    const { id } = record.approval;
    await markUsed(store, { ...record, answer: this.#keptOf(answer) });
    this.open.delete(id);
    if (!this.#logged.has(id)) log.append(answeredEvent(record.approval, answer));
  }

  async #use(record: ApprovalRecord, answer: Answer, { call_id, reason, source }: Card): Promise<Reply> {
    const { id } = record.approval;
    await this.#spend(record, answer);
    this.#spent.set(call_id, id);
    const denial = denialIn(answer);
    if (denial === undefined) return { decision: { verdict: "allow", source, approval: id } };
    return { decision: { verdict: "deny", reason: `${reason}, and ${denial}`, source, approval: id } };
  }
}

function denialIn({ verdict, reason }: Answer): string | undefined {
  if (verdict === "expired") return "the question expired unanswered";
  if (verdict !== "denied") return undefined;
  return reason ? `the user denied it: ${reason}` : "the user denied it";
}
