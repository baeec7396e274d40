// The commands that work on a run.

import { type App, withApp, withAppForRescue } from "../../app/app.ts";
import { withStagedWork } from "../../app/review/choose-work.ts";
import { cancelLocally } from "../../app/workflows/cancel.ts";
import { type LocalOptions, localSetting, resumeLocally, runLocally } from "../../app/workflows/local.ts";
import { resumptionOf } from "../../app/workflows/resumption.ts";
import { findRun } from "../../app/workflows/runs.ts";
import { runStatus } from "../../app/workflows/status.ts";
import { watchRun } from "../../app/workflows/watch.ts";
import type { Prompt } from "../../approvals/asking.ts";
import { plainName } from "../../base/config/fields.ts";
import { PaddockError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { isJsonObject } from "../../base/json.ts";
import { isOfWorkflow } from "../../display/card.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import type { CommandContext } from "../context.ts";
import { EventPrinter } from "../event-printer.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { readJsonFlag } from "../json-flag.ts";
import { LiveRun } from "../views/workflow/live-run.ts";
import { type Report, showHeading, showReport, showTree } from "../views/workflow/report.ts";
import { type ApplyFlags, requireApplyForAccept } from "./apply-flags.ts";
import { promptAtTerminal } from "./turn-flags.ts";

interface Flags extends ApplyFlags, Pick<LocalOptions, "sandbox" | "onAsk" | "wait"> {
  policy?: string[];
  maxCostUsd?: number;
  maxTokens?: number;
  json?: boolean;
}

/** Gives the run's id, and its end if that is this command's to answer for. */
type Work = (app: App, options: LocalOptions) => Promise<{ id: string; end?: TurnEnd }>;

export async function run(
  context: CommandContext,
  file: string,
  flags: Flags & { input?: string; id?: string },
) {
  const [issue] = plainName.optional().safeParse(flags.id).error?.issues ?? [];
  if (issue) throw new PaddockError("usage", `--id ${issue.message}.`, "Begin it with a letter or a digit.");
  return attend(context, flags, async (app, options) => {
    const setting = await localSetting(app, file, options);
    const inputs = await readInputs(context, flags.input);
    const end = await runLocally(setting, { id: flags.id, inputs }, options);
    return { id: end.result.id, end };
  });
}

export function resume(context: CommandContext, id: string, flags: Flags & { retry?: boolean }) {
  return attend(context, flags, async (app, options) => {
    const end = await resumeLocally(app, id, { ...options, retry: flags.retry });
    return { id: end.result.id, end };
  });
}

export function cancel(
  context: CommandContext,
  idOrPrefix: string,
  flags: Flags & { compensate: boolean },
): Promise<number> {
  const { compensate } = flags;
  return withAppForRescue(context.host, context.warn, async (app) => {
    const run = await findRun(app, idOrPrefix);
    const work: Work = (app, options) => cancelLocally(app, run, { ...options, compensate }).then(() => run);
    if (flags.json) await work(app, { ...optionsOf(context, flags), onEvent() {} });
    else await showWork(context, app, flags, work);
    const status = await runStatus(app, await findRun(app, run.id));
    if (flags.json) context.terminal.out.json(status);
    if (status.ended_at) return 0;
    return EXIT_CODES[status.status === "waiting" ? "waiting" : "cancelled"];
  });
}

async function readInputs(context: CommandContext, given = "{}"): Promise<JsonObject> {
  const inputs = await readJsonFlag(context, "--input", given);
  if (isJsonObject(inputs)) return inputs;
  const remedy = 'Give each input under its name, as in {"issues": [1, 2]}.';
  throw new PaddockError("usage", "--input must be an object.", remedy);
}

function optionsOf({ signal }: CommandContext, flags: Flags): Omit<LocalOptions, "onEvent"> {
  const { policy = [], sandbox, onAsk, wait, accept = [] } = flags;
  const caps = { max_cost_usd: flags.maxCostUsd, max_tokens: flags.maxTokens };
  const apply = flags.apply ? { accept, onReport() {} } : undefined;
  return { policyFiles: policy, sandbox, onAsk, wait, signal, apply, ...caps };
}

async function attend(context: CommandContext, flags: Flags, work: Work): Promise<number> {
  requireApplyForAccept(flags);
  const end = flags.json
    ? await printWork(context, flags, work)
    : await withApp(context.host, context.warn, (app) => showWork(context, app, flags, work));
  return end?.error ? EXIT_CODES[end.error.kind] : 0;
}

async function printWork(context: CommandContext, flags: Flags, work: Work): Promise<TurnEnd | undefined> {
  const { terminal, host, warn } = context;
  const printer = new EventPrinter(terminal.out, host.home);
  const onEvent: LocalOptions["onEvent"] = (event) => {
    if (event.type === "notice" && event.level === "warning") terminal.warn(event.message);
    printer.print(event);
  };
  const working = withApp(host, warn, (app) => work(app, { ...optionsOf(context, flags), onEvent }));
  const { end } = await working.finally(() => printer.finish());
  if (end?.result.error) terminal.problem(end.result.error);
  return end;
}

async function showWork(context: CommandContext, app: App, flags: Flags, work: Work) {
  const { terminal } = context;
  const live = new LiveRun(terminal);
  const pause = new AbortController();
  const options = optionsOf({ ...context, signal: AbortSignal.any([context.signal, pause.signal]) }, flags);
  const report: Partial<Report> = {};
  const { id, end } = await work(app, {
    ...options,
    apply: options.apply && { ...options.apply, onReport: (applied) => Object.assign(report, { applied }) },
    promptPerson: flags.onAsk === "wait" ? undefined : promptOf(context, live, pause),
    onEvent: (event) => live.show(event),
    onHeld: async (held) => live.follow(await watchRun(held)),
  }).finally(() => live.stop());

  const record = await findRun(app, id);
  const run = await runStatus(app, record);
  if (!live.hasBegun) showHeading(terminal.out, run);
  if (!live.hasBegun || terminal.out.isFancy) showTree(terminal.out, run);
  const resumption = await resumptionOf(app, record);
  // A server may have taken it up meanwhile. Then the count of its files must do.
  if (run.staged_files && !resumption.isHeld) {
    report.review = await withStagedWork(app, id, "changes", async (staged) => staged.review()).catch(
      () => undefined,
    );
  }
  const isExpected = end?.error?.kind === "waiting" || (end?.error?.kind === "cancelled" && !run.ended_at);
  const problem = isExpected ? undefined : end?.result.error;
  const elapsedMs = end && live.hasBegun ? live.elapsedMs : undefined;
  showReport(terminal, { ...report, run, resumption, problem, elapsedMs, isFailure: end !== undefined });
  return end;
}

/** The end of input is no decision: it pauses the run, as Ctrl-C does. */
function promptOf(context: CommandContext, live: LiveRun, pause: AbortController): Prompt | undefined {
  const ask = promptAtTerminal(context);
  if (!ask) return undefined;
  return async (approval, signal) => {
    const answer = await live.paused(async () => (signal.aborted ? undefined : ask(approval, signal)));
    const isOwn = isOfWorkflow(approval) || approval.drawn_by?.kind === "step";
    if (answer || signal.aborted || !isOwn) return answer;
    pause.abort();
    throw pause.signal.reason;
  };
}
