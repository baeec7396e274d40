import type { ExpressionBuilder } from "kysely";
import { PaddockError } from "../base/errors.ts";
import { type Answer, type Approval, answer, card } from "../events/schema.ts";
import { familyOf, withChildren } from "../store/family.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import type { Keys } from "./keys.ts";

export interface ApprovalRecord {
  approval: Approval;
  session_id: string;
  asked_at: string;
  /** An answer binds to the one call that has this key. */
  callKey: string;
  answer: Answer | undefined;
  /** The answer has had its effect, or the question no longer stands. */
  used: boolean;
}

function toRecord(row: Tables["approvals"]): ApprovalRecord {
  const { id, session_id, asked_at, expires_at } = row;
  const isOverdue = row.used === 0 && expires_at <= new Date().toISOString();
  const unanswered: Answer | undefined = isOverdue ? { verdict: "expired" } : undefined;
  return {
    approval: { id, ...card.parse(JSON.parse(row.card)), expires_at },
    session_id,
    asked_at,
    callKey: row.call_key,
    answer: row.answer === null ? unanswered : answer.parse(JSON.parse(row.answer)),
    used: row.used === 1,
  };
}

export function isOpen({ answer, used }: ApprovalRecord): boolean {
  return answer === undefined && !used;
}

/** `isOpen`, for the store to judge. */
function standsOpen({ and, eb }: ExpressionBuilder<Tables, "approvals">) {
  return and([eb("answer", "is", null), eb("used", "=", 0), eb("expires_at", ">", new Date().toISOString())]);
}

export function selectOpen(store: Store) {
  return store.selectFrom("approvals").where(standsOpen);
}

/** The open questions of a session, and of all beneath it. */
export async function openIdsOfFamily(store: Store, sessionId: string): Promise<string[]> {
  const rows = await selectOpen(store).select("id").where("session_id", "in", familyOf(sessionId)).execute();
  return rows.map(({ id }) => id);
}

export async function addApproval(store: Store, sessionId: string, approval: Approval, keys: Keys) {
  const { id, expires_at, ...shown } = approval;
  await store
    .insertInto("approvals")
    .values({
      id,
      session_id: sessionId,
      call_key: keys.callKey,
      subject_key: keys.subjectKey,
      card: JSON.stringify(shown),
      answer: null,
      used: 0,
      asked_at: new Date().toISOString(),
      expires_at,
    })
    .execute();
}

export interface ApprovalFilter {
  session?: string;
  /** A session, with all beneath it. */
  family?: string;
  /** A session, with those of its child agents. */
  withChildren?: string;
  subjectKey?: string;
  unused?: boolean;
}

/** In the order that they were asked. */
export async function findApprovals(store: Store, filter: ApprovalFilter): Promise<ApprovalRecord[]> {
  let query = store.selectFrom("approvals").selectAll().orderBy("asked_at");
  if (filter.session) query = query.where("session_id", "=", filter.session);
  if (filter.family) query = query.where("session_id", "in", familyOf(filter.family));
  if (filter.withChildren) query = query.where("session_id", "in", withChildren(filter.withChildren));
  if (filter.subjectKey) query = query.where("subject_key", "=", filter.subjectKey);
  if (filter.unused) query = query.where("used", "=", 0);
  return (await query.execute()).map(toRecord);
}

/** By its whole id only: an answer must never land on a question that was not meant. */
export async function readApproval(store: Store, id: string): Promise<ApprovalRecord> {
  const row = await store.selectFrom("approvals").selectAll().where("id", "=", id).executeTakeFirst();
  if (row) return toRecord(row);
  throw new PaddockError(
    "usage",
    `There is no approval "${id}".`,
    "Run `paddock approvals list` to see them.",
  );
}

/** Whether this was the first answer to a question that still stood. Any other changes nothing. */
export async function giveAnswer(store: Store, id: string, given: Answer): Promise<boolean> {
  const { numUpdatedRows } = await store
    .updateTable("approvals")
    .set({ answer: JSON.stringify(given) })
    .where("id", "=", id)
    .where(standsOpen)
    .executeTakeFirst();
  return numUpdatedRows === 1n;
}

export async function markUsed(store: Store, { approval, answer }: ApprovalRecord): Promise<void> {
  // Until now, an expiry was only read from the time.
  const change = { used: 1, answer: answer && JSON.stringify(answer) };
  await store.updateTable("approvals").set(change).where("id", "=", approval.id).execute();
}

/** For an answer whose call has begun, and must be taken up again. */
export async function markUnused(store: Store, id: string): Promise<void> {
  await store.updateTable("approvals").set({ used: 0 }).where("id", "=", id).execute();
}
