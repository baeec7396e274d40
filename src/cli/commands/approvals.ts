import { withApp } from "../../app/app.ts";
import {
  type Answered,
  type ApprovalSummary,
  answerApproval,
  listApprovals,
  showApproval,
} from "../../app/sessions/approvals.ts";
import { PaddockError } from "../../base/errors.ts";
import { listSome } from "../../base/wording.ts";
import { fateOf, isOfWorkflow, sessionScopeOf } from "../../display/card.ts";
import { PROPOSAL_CALL } from "../../events/proposal-events.ts";
import type { Answer } from "../../events/schema.ts";
import { replyText } from "../../frames/reply.ts";
import type { CommandContext } from "../context.ts";
import { frameSteps } from "../frames/next.ts";
import { fit } from "../lines/fit.ts";
import { named, styled } from "../terminal.ts";
import { showCard } from "../views/card.ts";
import { localTime } from "../views/format.ts";
import { projectLabel, servedLabel } from "../views/project.ts";
import { resumeCommand } from "../views/resume-command.ts";
import { showNext } from "../views/staged.ts";
import { type Column, showTable } from "../views/table.ts";
import { answerSteps, showCarryOn } from "../views/workflow/next.ts";

interface Flags {
  json?: boolean;
}

const COLUMNS: Column<ApprovalSummary>[] = [
  ["ID", ({ id }) => id],
  ["STATUS", standingOf],
  ["SESSION", ({ run_id, session_id }) => run_id ?? session_id],
  ["PROJECT", (approval) => fit(projectLabel(approval), 24)],
  ["CALL", callOf],
];

function standingOf({ kind, status, answer }: ApprovalSummary): string {
  return status === "pending" ? status : fateOf(kind, answer);
}

function callOf({ kind, name, summary }: ApprovalSummary): string {
  if (kind === "connection") return `connect to ${name}`;
  if (kind === "frame") return `frame: ${summary}`;
  if (kind === "repeat") return `run step ${name} again?`;
  return kind === "human" ? `step ${name}: ${summary}` : `${name} ${summary}`;
}

export async function list(context: CommandContext, flags: Flags & { all?: boolean; session?: string }) {
  const { out } = context.terminal;
  const filter = { all: flags.all === true, session: flags.session };
  const approvals = await withApp(context.host, context.warn, (app) => listApprovals(app, filter));
  if (flags.json) out.json(approvals);
  else if (approvals.length === 0) out.line("Nothing is waiting for an answer.");
  else {
    showTable(out, approvals, COLUMNS);
    out.line(styled("dim", "`paddock approvals show ID` shows the whole call."));
  }
  return 0;
}

export async function show(context: CommandContext, id: string, flags: Flags) {
  const { out } = context.terminal;
  const approval = await withApp(context.host, context.warn, (app) => showApproval(app, id));
  if (flags.json) {
    out.json(approval);
    return 0;
  }
  const { status, project, expires_at, answer } = approval;
  showCard(out, approval);
  const standing = status === "pending" ? `pending until ${localTime(expires_at)}` : standingOf(approval);
  out.line(`${askerOf(approval)} in `, named(servedLabel(approval) ?? project), ` · ${standing}`);
  if (answer?.action !== undefined) out.line(named(replyText(answer)));
  if (status === "pending" && approval.run_id) showNext(out, answerSteps(approval.run_id, approval));
  else if (status === "pending" && approval.kind === "frame") showNext(out, frameSteps(approval));
  return 0;
}

function askerOf({ run_id, session_id }: ApprovalSummary): string {
  if (run_id === null) return `Session ${session_id}`;
  return run_id === session_id ? `Run ${run_id}` : `Session ${session_id} of run ${run_id}`;
}

type AnswerFlags = Flags & { reason?: string; session?: boolean };

export function approve(context: CommandContext, id: string, flags: AnswerFlags) {
  return answer(context, id, flags.session ? "session" : "once", flags);
}

export function deny(context: CommandContext, id: string, flags: AnswerFlags) {
  return answer(context, id, "denied", flags);
}

async function answer(context: CommandContext, id: string, verdict: Answer["verdict"], flags: AnswerFlags) {
  const answered = await withApp(context.host, context.warn, async (app) => {
    if (verdict === "session" && isOfWorkflow(await showApproval(app, id))) {
      const message = `Approval ${id} is a workflow's own question, and takes an answer for this once only.`;
      throw new PaddockError("usage", message, "Leave --session out.");
    }
    return answerApproval(app, id, { verdict, reason: flags.reason?.trim() || undefined });
  });
  return showAnswered(context, answered, flags);
}

export function showAnswered(
  { terminal: { out } }: CommandContext,
  answered: Answered,
  flags: Flags & { isShowing?: boolean },
): number {
  const { approval, goesOn, stillOpen, lastTurn, run } = answered;
  if (flags.json) {
    out.json(approval);
    return 0;
  }
  if (!flags.isShowing) showCard(out, approval);
  out.line(verdictOf(approval));
  if (stillOpen.length > 0) {
    out.line(`The ${run ? "run" : "session"} also waits for ${listSome(stillOpen)}.`);
  }
  if (approval.call_id.startsWith(PROPOSAL_CALL)) {
    if (approval.status === "approved") out.line("To carry it out, make the same request again.");
  } else if (run) showCarryOn(out, run);
  else if (stillOpen.length === 0 && !goesOn && lastTurn) {
    showNext(out, [[resumeCommand(approval.session_id, lastTurn), "carry on"]]);
  }
  return 0;
}

function verdictOf(approval: ApprovalSummary): string {
  const { kind, answer } = approval;
  if (kind === "frame") return answer?.action === undefined ? "Dismissed." : `Answered: ${answer.action}.`;
  if (answer?.skip) return "Skipped: the run goes on without that step.";
  if (answer?.verdict === "denied") return kind === "repeat" ? "Denied: the step fails." : "Denied.";
  if (answer?.verdict === "session") return `Approved for the session: ${sessionScopeOf(approval)}.`;
  if (kind === "repeat") return "Approved: the step runs again.";
  return kind === "human" ? "Approved." : "Approved once.";
}
