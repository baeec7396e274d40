import { type App, withApp } from "../../app/app.ts";
import type { RunOptions } from "../../app/plan-run.ts";
import { runAgent } from "../../app/run.ts";
import { PaddockError } from "../../base/errors.ts";
import { shellWord } from "../../base/wording.ts";
import { findSession } from "../../sessions/records.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { readPrompt } from "../prompt.ts";
import { LiveTurn } from "../views/live-turn.ts";
import { promptAtTerminal, type TurnFlags, turnOptions } from "./turn-flags.ts";

interface RunFlags
  extends TurnFlags,
    Pick<RunOptions, "agent" | "runtime" | "model" | "resume" | "record" | "onAsk"> {
  plan?: boolean;
  inPlace?: boolean;
  apply?: boolean;
  accept?: string[];
  maxSteps?: number;
  maxSeconds?: number;
  maxCostUsd?: number;
  maxTokens?: number;
  json?: boolean;
}

export async function run(context: CommandContext, words: string[], flags: RunFlags): Promise<number> {
  const { terminal } = context;
  if (flags.accept && !flags.apply) {
    throw new PaddockError("usage", "--accept has no effect without --apply.", "Add --apply.");
  }
  const { report, live } = await withApp(context.host, context.warn, async (app) => {
    const prompt = (await needsNoPrompt(app, words, flags)) ? "" : await readPrompt(words, context);
    const live = flags.json ? undefined : new LiveTurn(terminal);
    try {
      return { report: await runAgent(app, { ...optionsOf(context, flags, live), prompt }), live };
    } finally {
      live?.stop();
    }
  });
  if (live) {
    const { showRunSummary } = await import("../views/run-summary.ts");
    await showRunSummary(terminal, report, live.elapsedMs, applyFlags(flags));
  } else if (report.result.error) terminal.problem(report.result.error);
  return report.error ? EXIT_CODES[report.error.kind] : 0;
}

/** Then stdin is left unread, since it may be a pipe that nobody will close. */
async function needsNoPrompt(app: App, words: string[], { resume }: RunFlags): Promise<boolean> {
  return (
    words.length === 0 && resume !== undefined && (await findSession(app.store, resume)).status === "waiting"
  );
}

function optionsOf(
  context: CommandContext,
  flags: RunFlags,
  live: LiveTurn | undefined,
): Omit<RunOptions, "prompt"> {
  const { terminal } = context;
  const ask = promptAtTerminal(context);
  return {
    ...turnOptions(context, flags),
    agent: flags.agent,
    runtime: flags.runtime,
    model: flags.model,
    resume: flags.resume,
    record: flags.record,
    mode: modeOf(flags),
    apply: flags.apply === true,
    accept: flags.accept ?? [],
    max_steps: flags.maxSteps,
    max_seconds: flags.maxSeconds,
    max_cost_usd: flags.maxCostUsd,
    max_tokens: flags.maxTokens,
    onAsk: flags.onAsk,
    promptPerson: live && ask && ((approval, signal) => live.paused(() => ask(approval, signal))),
    onEvent(event) {
      if (live) return live.show(event);
      if (event.type === "notice" && event.level === "warning") terminal.warn(event.message);
      terminal.out.json(event);
    },
  };
}

/** A turn that is waiting has yet to apply its work. */
function applyFlags({ apply, accept = [] }: RunFlags): string[] {
  return apply ? ["--apply", ...accept.map((path) => `--accept ${shellWord(path)}`)] : [];
}

function modeOf({ plan, inPlace }: RunFlags): RunOptions["mode"] {
  if (plan) return "read_only";
  return inPlace ? "in_place" : undefined;
}
