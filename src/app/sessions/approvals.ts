import { keyById } from "../../access/keys.ts";
import { closedAlready } from "../../approvals/closed.ts";
import { fitAnswer } from "../../approvals/frames.ts";
import {
  type ApprovalRecord,
  findApprovals,
  giveAnswer,
  isOpen,
  readApproval,
} from "../../approvals/records.ts";
import { frameAnswered } from "../../audit/from-event.ts";
import { lineageOf } from "../../audit/lineage.ts";
import { actorOf } from "../../base/user-name.ts";
import { readLastTurn } from "../../events/read-events.ts";
import { redactRecord } from "../../events/redact.ts";
import type { Answer, Approval, EventOf } from "../../events/schema.ts";
import {
  currentStatus,
  findSession,
  principalOf,
  runOf,
  type SessionRecord,
} from "../../sessions/records.ts";
import { nudge, readRun } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";
import { recordAlone } from "../audit/record.ts";
import { type Resumption, resumptionOf } from "../workflows/resumption.ts";

export interface ApprovalSummary extends Approval {
  /** The session that waits for it. With `agent`, a child of that one asks. */
  session_id: string;
  /** The workflow's run that asks, itself or through a step's session. */
  run_id: string | null;
  project: string;
  tenant: string | null;
  status: "pending" | "approved" | "denied" | "expired" | "withdrawn";
  answer?: Answer;
  asked_at: string;
}

const STATUS_OF_VERDICT = {
  once: "approved",
  session: "approved",
  denied: "denied",
  expired: "expired",
} as const;

function statusOf({ answer, used }: ApprovalRecord): ApprovalSummary["status"] {
  if (answer) return STATUS_OF_VERDICT[answer.verdict];
  return used ? "withdrawn" : "pending";
}

async function summarise(app: App, record: ApprovalRecord): Promise<ApprovalSummary> {
  const { approval, asked_at, answer } = record;
  const session = await principalOf(app.store, await findSession(app.store, record.session_id));
  const { id: session_id, project, tenant } = session;
  const run_id = runOf(session) ?? null;
  return { ...approval, session_id, run_id, project, tenant, status: statusOf(record), answer, asked_at };
}

/** The questions of every project that wait for an answer, or with `all` the closed ones too. */
export async function listApprovals(app: App, filter: { all: boolean; session?: string }) {
  const session =
    filter.session === undefined ? undefined : (await findSession(app.store, filter.session)).id;
  const records = await findApprovals(app.store, { family: session, unused: !filter.all });
  return Promise.all((filter.all ? records : records.filter(isOpen)).map((record) => summarise(app, record)));
}

export async function showApproval(app: App, id: string): Promise<ApprovalSummary> {
  return summarise(app, await readApproval(app.store, id));
}

export interface Answered {
  approval: ApprovalSummary;
  /** A run that is still going takes the answer by itself, and so does a server. */
  goesOn: boolean;
  run: Resumption | undefined;
  /** The same session's or run's other questions. */
  stillOpen: string[];
  lastTurn: EventOf<"turn_started"> | undefined;
}

export async function answerApproval(app: App, id: string, given: Answer): Promise<Answered> {
  const record = await readApproval(app.store, id);
  if (!isOpen(record)) throw closedAlready({ ...record.approval, answer: record.answer });
  const by = actorOf(app);
  const by_name = (await keyById(app.store, by))?.name;
  const answer = redactRecord(app.redactor, { ...fitAnswer(record.approval, given), by, by_name });
  const asker = await findSession(app.store, record.session_id);
  const session = await principalOf(app.store, asker);
  const isFirst = await app.store.transaction().execute(async (transaction) => {
    await nudge(transaction, session.parent ?? session.id);
    return giveAnswer(transaction, id, answer);
  });
  const approval = await showApproval(app, id);
  const { session_id, call_id, name, status } = approval;
  if (!isFirst) throw closedAlready(approval);
  const verdict = status === "approved" ? "allow" : "deny";
  const decision = { verdict, outcome: answer.verdict, details: { approval: id } } as const;
  await recordAlone(app, {
    kind: "answer_given",
    project: approval.project,
    session: asker.id,
    parent: await lineageAbove(app, asker),
    call: call_id,
    name,
    reason: app.transcripts ? answer.reason : undefined,
    ...(approval.kind === "frame" ? frameAnswered(id, answer) : decision),
  });
  const others = await findApprovals(app.store, { family: approval.run_id ?? session_id, unused: true });
  const run = approval.run_id === null ? undefined : await readRun(app.store, approval.run_id);
  return {
    run: run && (await resumptionOf(app, run)),
    approval,
    goesOn: session.tenant !== null || (await currentStatus(app.store, session)) === "running",
    lastTurn: await readLastTurn(app.store, session_id),
    stillOpen: others.filter(isOpen).map((record) => record.approval.id),
  };
}

async function lineageAbove(app: App, { parent }: SessionRecord): Promise<string | undefined> {
  if (parent === null) return undefined;
  return lineageOf(await lineageAbove(app, await findSession(app.store, parent)), parent);
}
