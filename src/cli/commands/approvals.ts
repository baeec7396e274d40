import { withApp } from "../../app/app.ts";
import { type ApprovalSummary, answerApproval, listApprovals, showApproval } from "../../app/approvals.ts";
import { listSome } from "../../base/wording.ts";
import type { Answer } from "../../events/schema.ts";
import type { CommandContext } from "../context.ts";
import { named, styled } from "../terminal.ts";
import { sessionScopeOf, showCard } from "../views/card.ts";
import { fit, localTime } from "../views/format.ts";
import { projectLabel, servedLabel } from "../views/project.ts";
import { resumeCommand } from "../views/resume-command.ts";
import { showNext } from "../views/staged.ts";
import { type Column, showTable } from "../views/table.ts";

interface Flags {
  json?: boolean;
}

const COLUMNS: Column<ApprovalSummary>[] = [
  ["ID", ({ id }) => id],
  ["STATUS", ({ status }) => status],
  ["SESSION", ({ session_id }) => session_id],
  ["PROJECT", (approval) => fit(projectLabel(approval), 24)],
  [
    "CALL",
    ({ kind, name, summary }) => (kind === "connection" ? `connect to ${name}` : `${name} ${summary}`),
  ],
];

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
  const { status, session_id, project, expires_at } = approval;
  showCard(out, approval);
  const standing = status === "pending" ? `pending until ${localTime(expires_at)}` : status;
  out.line(`Session ${session_id} in `, named(servedLabel(approval) ?? project), ` · ${standing}`);
  return 0;
}

export function approve(context: CommandContext, id: string, flags: Flags & { session?: boolean }) {
  return answer(context, id, { verdict: flags.session ? "session" : "once" }, flags);
}

export function deny(context: CommandContext, id: string, flags: Flags & { reason?: string }) {
  return answer(context, id, { verdict: "denied", reason: flags.reason?.trim() || undefined }, flags);
}

async function answer(context: CommandContext, id: string, given: Answer, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const { approval, goesOn, stillOpen, lastTurn } = await withApp(context.host, context.warn, (app) =>
    answerApproval(app, id, given),
  );
  if (flags.json) {
    out.json(approval);
    return 0;
  }
  showCard(out, approval);
  if (given.verdict === "denied") out.line("Denied.");
  else
    out.line(
      given.verdict === "once" ? "Approved once." : `Approved for the session: ${sessionScopeOf(approval)}.`,
    );
  if (stillOpen.length > 0) out.line(`The session also waits for ${listSome(stillOpen)}.`);
  else if (!goesOn && lastTurn) showNext(out, [[resumeCommand(approval.session_id, lastTurn), "carry on"]]);
  return 0;
}
