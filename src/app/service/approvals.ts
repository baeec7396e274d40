import { isDeepStrictEqual } from "node:util";
import { type Caller, requirePermission } from "../../access/roles.ts";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { closedAlready } from "../../approvals/closed.ts";
import { fitAnswer } from "../../approvals/frames.ts";
import { openIdsOfFamily, selectOpen } from "../../approvals/records.ts";
import { explain } from "../../base/errors.ts";
import { asProblem, notFound } from "../../base/problem.ts";
import type { Answer } from "../../events/schema.ts";
import type { FrameValues } from "../../frames/schema.ts";
import { runOf } from "../../sessions/records.ts";
import { readTurns, selectTurns, type Turn } from "../../sessions/turn-records.ts";
import { familyOf } from "../../store/family.ts";
import { type PageQuery, page } from "../api/fields.ts";
import { type ApprovalSummary, answerApproval, showApproval } from "../sessions/approvals.ts";
import { endWait } from "./cancel-turn.ts";
import { rowsByTime } from "./lists.ts";
import type { Service } from "./service.ts";
import { getSession } from "./sessions.ts";
import { unlessBusy } from "./turn-errors.ts";
import type { TurnLabels } from "./turn-log.ts";
import { getTurn, labelsOf, lastEndedTurn } from "./turns.ts";

export interface GivenVerdict {
  /** The approval's. It alone says which call is meant. */
  id: string;
  approved: boolean;
  /** An approval then covers the same call for the rest of the session. */
  forSession?: boolean;
  reason?: string;
}

type GivenToFrame =
  { id: string; action: string; values?: FrameValues } | { id: string; dismissed: true; reason?: string };

export type GivenAnswer = GivenVerdict | GivenToFrame;

export async function getFrame(service: Service, caller: Caller, id: string): Promise<ApprovalSummary> {
  const approval = await getApproval(service, caller, id);
  if (approval.kind !== "frame") throw notFound("frame", id);
  return approval;
}

export async function getApproval(
  { app }: Service,
  { tenant }: Caller,
  id: string,
): Promise<ApprovalSummary> {
  const own = await app.store
    .selectFrom("approvals")
    .innerJoin("sessions", "sessions.id", "approvals.session_id")
    .select("approvals.id")
    .where("approvals.id", "=", id)
    .where("sessions.tenant", "=", tenant)
    .executeTakeFirst();
  if (!own) throw notFound("approval", id);
  return showApproval(app, id);
}

export async function listApprovals(
  service: Service,
  caller: Caller,
  query: PageQuery & { session_id?: string; all: boolean },
) {
  const { app } = service;
  const { session_id, all } = query;
  let rows = (all ? app.store.selectFrom("approvals") : selectOpen(app.store))
    .select("approvals.id")
    .where(
      "session_id",
      "in",
      app.store.selectFrom("sessions").select("id").where("tenant", "=", caller.tenant),
    );
  if (session_id !== undefined) {
    const { id } = await getSession(service, caller, session_id);
    rows = rows.where("session_id", "in", familyOf(id));
  }
  const timeOf = async (id: string) => (await getApproval(service, caller, id)).asked_at;
  const found = await rowsByTime(rows, "asked_at", query, timeOf);
  return page(await Promise.all(found.map(({ id }) => showApproval(app, id))), query);
}

/**
 * Gives answers in a session, if there are any, and carries its waiting turn on once none is open. Returns the
 * turn that does so, which may have been started already, or nothing while questions remain.
 * `waitingId` is the turn that the client saw waiting, and by default the session's latest.
 */
export function answerAndCarryOn(
  service: Service,
  caller: Caller,
  sessionId: string,
  {
    answers,
    waitingId,
    labels,
  }: { answers: readonly GivenAnswer[]; waitingId?: string; labels?: TurnLabels },
): Promise<Turn | undefined> {
  return service.serial.run(sessionId, async () => {
    if (answers.some((given) => "approved" in given)) requirePermission(caller, "approve");
    const run = runOf(await getSession(service, caller, sessionId));
    await giveAnswers(service, caller, sessionId, answers);
    if (run !== undefined) {
      service.supervisor.wake(run);
      return undefined;
    }
    const seen = waitingId === undefined ? undefined : await getTurn(service, caller, waitingId);
    if (seen?.next) return getTurn(service, caller, seen.next);
    // An answer may come before the turn that asked has ended. That turn is carried on when it has.
    if (service.runner.isWorking(sessionId)) return undefined;
    // So is one that another process runs.
    const latest = await lastEndedTurn(service, sessionId).catch(unlessBusy);
    if (latest?.status !== "waiting" || (seen && seen.id !== latest.id)) return undefined;
    return carryOn(service, caller, latest, labels);
  });
}

/** All are checked before any is given. To repeat an answer is harmless, since clients retry. */
async function giveAnswers(
  service: Service,
  caller: Caller,
  sessionId: string,
  answers: readonly GivenAnswer[],
) {
  const fresh = new Map<string, Answer>();
  for (const given of answers) {
    // Whoever may only answer frames must reach no other question.
    const approval = await ("approved" in given ? getApproval : getFrame)(service, caller, given.id);
    if (approval.session_id !== sessionId) throw notFound("approval", given.id);
    const answer = answerOf(given, approval.kind);
    if (approval.status === "pending") fresh.set(given.id, fitAnswer(approval, answer));
    else if (!isRepeat(service, caller, approval, answer)) throw closedAlready(approval);
  }
  for (const [id, answer] of fresh) await answerApproval(service.appFor(caller), id, answer);
}

/** Two who approve have said the same. Only the key that answered a frame can be repeating itself. */
function isRepeat({ app }: Service, { actor }: Caller, approval: ApprovalSummary, again: Answer): boolean {
  const { kind, status, answer: first } = approval;
  if (status !== (again.verdict === "denied" ? "denied" : "approved")) return false;
  if (kind !== "frame") return true;
  if (first?.by !== actor || first.action !== again.action) return false;
  if (again.action === undefined) return true;
  return isDeepStrictEqual(app.redactor.value(fitAnswer(approval, again).values), first.values);
}

function answerOf(given: GivenAnswer, kind: ApprovalSummary["kind"]): Answer {
  if ("action" in given) return { verdict: "once", action: given.action, values: given.values };
  const reason = given.reason?.trim() || undefined;
  if ("dismissed" in given || !given.approved) return { verdict: "denied", reason };
  // A workflow's own question is asked once, and a `human` step's output has the reason.
  if (kind === "human" || kind === "repeat") return { verdict: "once", reason };
  return { verdict: given.forSession ? "session" : "once" };
}

/** What refuses the turn for good, such as a stricter policy, ends the wait. What may pass is tried again. */
async function carryOn(service: Service, caller: Caller, waiting: Turn, labels: TurnLabels = {}) {
  if ((await openIdsOfFamily(service.app.store, waiting.session_id)).length > 0) return undefined;
  const session = await getSession(service, caller, waiting.session_id);
  // The session's caps may have been changed meanwhile.
  const { max_cost_usd, max_tokens } = session.setup.terms;
  const terms = { ...waiting.terms, max_cost_usd, max_tokens };
  const launch = { ...labelsOf(waiting), ...labels, prompt: "", terms, carriesOn: waiting };
  try {
    return await service.runner.launch({ ...launch, caller, session, isStored: true });
  } catch (error) {
    if (mayPass(error)) throw error;
    return endWait(service, caller, waiting, explain(error));
  }
}

function mayPass(error: unknown): boolean {
  return ["queue_full", "draining", "busy"].includes(asProblem(error).code);
}

/** For a `catch` after `answerAndCarryOn`: the answers stand, and the turn goes on when there is room. */
export function unlessDelayed(error: unknown): undefined {
  if (!mayPass(error)) throw error;
  return undefined;
}

/** For questions that were answered on the command line, expired, or met a full queue. */
export async function carryOnAnswered(service: Service): Promise<void> {
  const answered = selectTurns(service.app.store)
    .where("status", "=", "waiting")
    .where("next", "is", null)
    .where("tenant", "!=", LOCAL_TENANT)
    .where("session_id", "not in", selectOpen(service.app.store).select("session_id"));
  for (const { id, session_id, tenant, actor } of await readTurns(answered)) {
    const caller = { tenant, actor, roles: [] };
    await answerAndCarryOn(service, caller, session_id, { answers: [], waitingId: id }).catch(unlessDelayed);
  }
}
