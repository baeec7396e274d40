// The commands that look at runs.

import { setTimeout as sleep } from "node:timers/promises";
import { type App, withApp } from "../../app/app.ts";
import { chargeCrashedCalls } from "../../app/sessions/usage.ts";
import { latestRun, latestRuns } from "../../app/workflows/list.ts";
import { resumptionOf } from "../../app/workflows/resumption.ts";
import { findRun } from "../../app/workflows/runs.ts";
import {
  type RunStatus,
  type RunSummary,
  runStatus,
  runSummary,
  stepOutput,
} from "../../app/workflows/status.ts";
import { formatDuration } from "../../display/figures.ts";
import type { RunRecord } from "../../workflows/embedded/records.ts";
import { nodesOf } from "../../workflows/step-tree.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { fit } from "../lines/fit.ts";
import { named, type Output, styled } from "../terminal.ts";
import { formatCost, localTime } from "../views/format.ts";
import { projectLabel, servedLabel } from "../views/project.ts";
import { type Column, showTable } from "../views/table.ts";
import { Panel } from "../views/workflow/panel.ts";
import { RUN_LABELS, showHeading, showReport, showTree } from "../views/workflow/report.ts";
import { factsOf, markOf } from "../views/workflow/step-line.ts";

interface Flags {
  json?: boolean;
}

const WATCH_MS = 500;
const PLAIN_WATCH_MS = 10_000;

export function status(
  context: CommandContext,
  id: string | undefined,
  flags: Flags & { step?: string; watch?: boolean },
) {
  const { terminal } = context;
  const { out } = terminal;
  return withApp(context.host, context.warn, async (app) => {
    await chargeCrashedCalls(app).catch(() => {});
    const record = id === undefined ? await latestRun(app) : await findRun(app, id);
    if (flags.step !== undefined) return showStep(out, app, record, flags.step, flags);
    let run = await runStatus(app, record);
    if (!flags.json) showHeading(out, run);
    if (flags.watch) run = await watch(context, app, run, flags);
    if (flags.json) out.json(run);
    else {
      showTree(out, run, Number.POSITIVE_INFINITY);
      showReport(terminal, { run, resumption: await resumptionOf(app, await findRun(app, run.id)) });
    }
    return context.signal.aborted ? EXIT_CODES.cancelled : 0;
  });
}

/** Until the run ends, or only a resume could take it further. */
async function watch(
  { terminal: { out }, signal }: CommandContext,
  app: App,
  first: RunStatus,
  flags: Flags,
) {
  const panel = new Panel(out);
  let told = { atMs: 0, states: "" };
  for (let run = first; ; ) {
    const record = await findRun(app, run.id);
    const isAttended = record.tenant !== null || (await resumptionOf(app, record)).isHeld;
    run = await runStatus(app, record);
    if (run.ended_at || run.status === "paused" || !isAttended || signal.aborted) return run;
    const states = `${run.status} ${run.steps.map(({ state }) => state)}`;
    if (out.isFancy && !flags.json) {
      panel.draw(run, Date.now() - Date.parse(run.created_at), { lead: RUN_LABELS[run.status] });
    } else if (
      states !== told.states ||
      (run.status === "running" && Date.now() - told.atMs > PLAIN_WATCH_MS)
    ) {
      told = { atMs: Date.now(), states };
      if (flags.json) out.json(run);
      else showOpenSteps(out, run);
      await out.drained();
    }
    await sleep(WATCH_MS, undefined, { signal }).catch(() => {});
  }
}

function showOpenSteps(out: Output, run: RunStatus): void {
  for (const node of nodesOf(run)) {
    const isOpen = node.state === "running" || node.state === "waiting";
    if (!isOpen || node.path.includes("[")) continue;
    out.line(markOf(node), " ", named([node.path, ...factsOf(node, Date.now())].join(" · ")));
  }
}

async function showStep(out: Output, app: App, run: RunRecord, path: string, flags: Flags): Promise<number> {
  const finished = await stepOutput(app, run, path);
  if (flags.json) {
    out.json(finished);
    return 0;
  }
  const { step, kind, status, attempt, ended_at, output, error, errors = [] } = finished;
  out.line(
    named(step, "bold"),
    styled("dim", ` · ${kind} · ${status} · attempt ${attempt} · ${localTime(ended_at)}`),
  );
  if (error) out.line(`${error.message}\n${error.remedy}`.trim());
  for (const { index, message } of errors) out.line(styled("red", `[${index}] `), named(message));
  if (output !== null || !error)
    out.line(typeof output === "string" ? output.trimEnd() : JSON.stringify(output, null, 2));
  return 0;
}

type Listed = RunSummary & Pick<RunRecord, "project" | "tenant">;

const COLUMNS: Column<Listed>[] = [
  ["ID", ({ id }) => id],
  ["STATUS", ({ status }) => status],
  ["STARTED", ({ created_at }) => localTime(created_at)],
  ["COST", ({ usage }) => formatCost(usage)],
  [
    "TOOK",
    ({ created_at, ended_at }) =>
      ended_at ? formatDuration(Date.parse(ended_at) - Date.parse(created_at)) : "-",
  ],
];
const PROJECT: Column<Listed> = ["PROJECT", (run) => fit(projectLabel(run), 24)];
const WORKFLOW: Column<Listed> = [
  "WORKFLOW",
  ({ workflow, trigger }) => (trigger ? `${workflow} (${trigger})` : workflow),
];

export async function list(context: CommandContext, flags: Flags & { all?: boolean; limit: number }) {
  const { out } = context.terminal;
  const all = flags.all === true;
  const runs = await withApp(context.host, context.warn, async (app) => {
    await chargeCrashedCalls(app).catch(() => {});
    const listed = async (run: RunRecord) => ({
      ...(await runSummary(app, run)),
      project: run.project,
      tenant: run.tenant,
    });
    return Promise.all((await latestRuns(app, { all, limit: flags.limit })).map(listed));
  });
  const isMixed = all || runs.some(servedLabel);
  if (flags.json) out.json(runs);
  else if (runs.length > 0) showTable(out, runs, [...COLUMNS, ...(isMixed ? [PROJECT] : []), WORKFLOW]);
  else
    out.line(all ? "There are no runs." : "This project has no runs. Add --all for those of every project.");
  return 0;
}
