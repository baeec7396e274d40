import { setTimeout as sleep } from "node:timers/promises";
import type { EventLog } from "../events/event-log.ts";
import { redactRecord } from "../events/redact.ts";
import type { Answer, Approval } from "../events/schema.ts";
import type { Store } from "../store/store.ts";
import type { Prompt } from "./asking.ts";
import { type ApprovalRecord, giveAnswer, isOpen, readApproval } from "./records.ts";

const POLL_MS = 200;
const NO_ANSWER: Answer = { verdict: "denied", reason: "nobody could answer" };

/**
 * Waits for the first of: the person at the prompt, an answer from another process, and the expiry. Only what
 * `keptOf` leaves of a typed answer is stored, and the whole is returned.
 */
export async function hearAnswer(
  { store, redactor }: Pick<EventLog, "store" | "redactor">,
  approval: Approval,
  prompt: Prompt,
  signal: AbortSignal,
  keptOf = (answer: Answer) => answer,
): Promise<ApprovalRecord> {
  const over = new AbortController();
  const typed = prompt(approval, over.signal);
  const closed = whenClosed(store, approval.id, AbortSignal.any([signal, over.signal]));
  try {
    const answer = redactRecord(redactor, (await Promise.race([typed, closed])) ?? NO_ANSWER);
    signal.throwIfAborted();
    const isFirst = await giveAnswer(store, approval.id, keptOf(answer));
    const record = await readApproval(store, approval.id);
    return isFirst ? { ...record, answer } : record;
  } finally {
    over.abort();
    await Promise.allSettled([typed, closed]);
  }
}

async function whenClosed(store: Store, id: string, signal: AbortSignal): Promise<undefined> {
  while (!signal.aborted && isOpen(await readApproval(store, id))) {
    await sleep(POLL_MS, undefined, { signal }).catch(() => {});
  }
}
