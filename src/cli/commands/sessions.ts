import { type App, withApp, withAppForRescue } from "../../app/app.ts";
import { killSession, listSessions, openSession, type SessionSummary } from "../../app/sessions/sessions.ts";
import { findRun } from "../../app/workflows/runs.ts";
import { PaddockError } from "../../base/errors.ts";
import { count } from "../../base/wording.ts";
import type { EventOf, SessionEvent } from "../../events/schema.ts";
import { findSession } from "../../sessions/records.ts";
import { hasEnded } from "../../workflows/embedded/records.ts";
import { advance, noProgress, traceAt } from "../../workflows/progress.ts";
import type { CommandContext } from "../context.ts";
import { fit } from "../lines/fit.ts";
import { named, type Output, styled } from "../terminal.ts";
import { formatCost, formatUsage, localTime } from "../views/format.ts";
import { projectLabel, servedLabel } from "../views/project.ts";
import { showStatusLine } from "../views/run-summary.ts";
import { pathList } from "../views/staged.ts";
import { type Column, showTable } from "../views/table.ts";
import { TranscriptView } from "../views/transcript.ts";
import { isOfStep, outsideItems, StepLog } from "../views/workflow/step-log.ts";

interface Flags {
  json?: boolean;
}

export async function list(
  context: CommandContext,
  flags: Flags & { all?: boolean; limit: number; run?: string },
): Promise<number> {
  const { out } = context.terminal;
  const all = flags.all === true;
  const sessions = await withApp(context.host, context.warn, (app) =>
    listSessions(app, { all, limit: flags.limit, run: flags.run }),
  );
  const isMixed = all || sessions.some(servedLabel);
  if (flags.json) out.json(sessions);
  else if (sessions.length > 0) showTable(out, sessions, [...COLUMNS, ...(isMixed ? [PROJECT] : []), TASK]);
  else if (flags.run !== undefined) out.line("No step of that run has a session of its own.");
  else {
    out.line(
      all ? "There are no sessions." : "This project has no sessions. Add --all for those of every project.",
    );
  }
  return 0;
}

const COLUMNS: Column<SessionSummary>[] = [
  ["ID", ({ id }) => id],
  ["STATUS", ({ status }) => status],
  ["STAGED", ({ staged_files }) => (staged_files ? count(staged_files, "file") : "-")],
  ["COST", ({ kind, usage }) => (kind === "command" ? "-" : formatCost(usage))],
  ["UPDATED", ({ updated_at }) => localTime(updated_at)],
];
const PROJECT: Column<SessionSummary> = ["PROJECT", (session) => fit(projectLabel(session), 24)];
const TASK_MARKS = { agent: "", command: "$ ", workflow: "workflow ", child: "", sandbox: "sandbox" };
const TASK: Column<SessionSummary> = ["TASK", ({ kind, title }) => TASK_MARKS[kind] + title];

function show(context: CommandContext, id: string, flags: Flags): Promise<number> {
  const { terminal } = context;
  const { out } = terminal;
  return withApp(context.host, context.warn, async (app) => {
    const { summary, events } = await openSession(app, id);
    if (flags.json) {
      await out.jsonWithList(summary, "events", events);
      return 0;
    }
    const place = [servedLabel(summary), summary.project].filter(Boolean).join(" · ");
    out.line(named(place, "bold"), ` · ${summary.status} · ${formatUsage(summary.usage)}`);
    const transcript = new TranscriptView(terminal);
    const steps = summary.kind === "workflow" ? new StepLog(out) : undefined;
    const progress = noProgress();
    let turnStart = summary.created_at;
    for await (const event of events) {
      if (event.type === "turn_started") {
        turnStart = event.at;
        out.line();
        out.line(styled("bold", `> ${promptOf(event)}`));
      }
      advance(progress, event);
      if (!steps || event.type === "notice" || event.type === "approval_answered") transcript.show(event);
      else if (isOfStep(event)) steps.show(event, traceAt(progress, outsideItems(event.step)));
      showAftermath(out, event, turnStart);
      await out.drained();
    }
    out.endLine();
    return 0;
  });
}

function promptOf({ interactive, transcript, prompt }: EventOf<"turn_started">): string {
  if (interactive) return "(in the agent's own interface, which is not logged)";
  return transcript ? prompt : "(no transcript was kept)";
}

const REVIEW_LABELS = {
  applied: "Applied",
  undone: "Undone",
  discarded: "Discarded",
  reverted: "Taken back",
};

/** What a live run prints from its report, and what happened between turns. */
function showAftermath(out: Output, event: SessionEvent, turnStart: string): void {
  switch (event.type) {
    case "staged":
      if (event.files.length > 0) out.line(`Staged: ${pathList(event.files.map(({ path }) => path))}`);
      break;
    case "result":
      showStatusLine(out, event, Date.parse(event.at) - Date.parse(turnStart));
      if (event.error) out.line(event.error.message);
      break;
    case "branched":
      out.line(`Put on the branch ${event.branch}: ${pathList(event.paths)}`);
      break;
    case "applied":
    case "undone":
    case "discarded":
    case "reverted":
      out.line(`${REVIEW_LABELS[event.type]}: ${pathList(event.paths)}`);
      break;
  }
}

async function summary({ host, terminal, warn }: CommandContext, id: string, flags: Flags): Promise<number> {
  const { summariseSession } = await import("../../app/proposals/session-summary.ts");
  const report = await withApp(host, warn, (app) => summariseSession(app, id));
  if (flags.json) terminal.out.json(report);
  else terminal.out.line(report.markdown);
  return 0;
}

function exportEvents(context: CommandContext, id: string): Promise<number> {
  const { out } = context.terminal;
  return withApp(context.host, context.warn, async (app) => {
    for await (const event of (await openSession(app, id)).events) {
      out.json(event);
      await out.drained();
    }
    return 0;
  });
}

async function kill(context: CommandContext, id: string, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const outcome = await withAppForRescue(context.host, context.warn, async (app) => {
    const { kind } = await findSession(app.store, id);
    return kind === "workflow" ? killRun(app, id, context) : killSession(app, id, context.signal);
  });
  if (flags.json) out.json(outcome);
  else if (outcome.stopped) out.line(`Stopped session ${outcome.id}. Its staged work is kept.`);
  else out.line(`Session ${outcome.id} is not running: its status is ${outcome.status}.`);
  return 0;
}

async function killRun(app: App, id: string, { signal }: CommandContext) {
  const { cancelLocally } = await import("../../app/workflows/cancel.ts");
  const run = await findRun(app, id);
  const stopped = !hasEnded(run);
  if (stopped) await cancelLocally(app, run, { policyFiles: [], sandbox: true, signal, onEvent() {} });
  const left = await findRun(app, run.id);
  if (hasEnded(left)) return { id: run.id, status: left.status, stopped };
  throw new PaddockError(
    left.status === "waiting" ? "waiting" : "cancelled",
    `Run ${run.id} is being cancelled, and has yet to finish its compensations.`,
    `\`paddock workflow status ${run.id}\` says what it needs.`,
  );
}

export const byName = { show, summary, export: exportEvents, kill };
