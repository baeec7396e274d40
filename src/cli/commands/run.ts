import { type App, withApp } from "../../app/app.ts";
import type { RunOptions } from "../../app/turn/plan-run.ts";
import { runAgent } from "../../app/turn/run.ts";
import { findSession } from "../../sessions/records.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { readPrompt } from "../prompt.ts";
import { LiveTurn } from "../views/live-turn.ts";
import { applyFlags } from "../views/resume-command.ts";
import { type AgentFlags, agentOptions } from "./agent-flags.ts";
import { promptAtTerminal } from "./turn-flags.ts";

interface RunFlags extends AgentFlags, Pick<RunOptions, "runtime" | "record" | "onAsk"> {
  json?: boolean;
}

export async function run(context: CommandContext, words: string[], flags: RunFlags): Promise<number> {
  const { terminal } = context;
  const shared = agentOptions(context, flags);
  const { report, live } = await withApp(context.host, context.warn, async (app) => {
    const prompt = (await needsNoPrompt(app, words, flags)) ? "" : await readPrompt(words, context);
    const live = flags.json ? undefined : new LiveTurn(terminal);
    try {
      return { report: await runAgent(app, { ...shared, ...optionsOf(context, flags, live), prompt }), live };
    } finally {
      live?.stop();
    }
  });
  if (live) {
    const { showRunSummary } = await import("../views/run-summary.ts");
    await showRunSummary(terminal, report, live.elapsedMs, flags.apply ? applyFlags(flags.accept) : []);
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
): Pick<RunOptions, "runtime" | "record" | "onAsk" | "frames" | "promptPerson" | "onEvent"> {
  const { terminal } = context;
  const ask = promptAtTerminal(context);
  return {
    runtime: flags.runtime,
    record: flags.record,
    onAsk: flags.onAsk,
    frames: live && ask && !flags.onAsk ? true : undefined,
    promptPerson: live && ask && ((approval, signal) => live.paused(() => ask(approval, signal))),
    onEvent(event) {
      if (live) return live.show(event);
      if (event.type === "notice" && event.level === "warning") terminal.warn(event.message);
      terminal.out.json(event);
    },
  };
}
