import { withApp } from "../../app/app.ts";
import { type RunOptions, type RunReport, runAgent } from "../../app/run.ts";
import { PaddockError } from "../../base/errors.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { readPrompt } from "../prompt.ts";
import { LiveTurn } from "../views/live-turn.ts";
import { showRunSummary } from "../views/run-summary.ts";
import { type TurnFlags, turnOptions } from "./turn-flags.ts";

interface RunFlags extends TurnFlags, Pick<RunOptions, "agent" | "model" | "resume" | "record"> {
  plan?: boolean;
  inPlace?: boolean;
  apply?: boolean;
  accept?: string[];
  maxSteps?: number;
  maxSeconds?: number;
  json?: boolean;
}

export async function run(context: CommandContext, words: string[], flags: RunFlags): Promise<number> {
  const { terminal } = context;
  if (flags.accept && !flags.apply) {
    throw new PaddockError("usage", "--accept has no effect without --apply.", "Add --apply.");
  }
  const prompt = await readPrompt(words, context);
  const live = flags.json ? undefined : new LiveTurn(terminal);
  const options: RunOptions = {
    ...turnOptions(context, flags),
    prompt,
    agent: flags.agent,
    model: flags.model,
    resume: flags.resume,
    record: flags.record,
    mode: modeOf(flags),
    apply: flags.apply === true,
    accept: flags.accept ?? [],
    max_steps: flags.maxSteps,
    max_seconds: flags.maxSeconds,
    onEvent(event) {
      if (live) return live.show(event);
      if (event.type === "notice" && event.level === "warning") terminal.warn(event.message);
      terminal.out.json(event);
    },
  };
  let report: RunReport;
  try {
    report = await withApp(context.host, context.warn, (app) => runAgent(app, options));
  } finally {
    live?.stop();
  }
  if (live) await showRunSummary(terminal, report, live.elapsedMs, resumeFlags(flags));
  else if (report.result.error) terminal.problem(report.result.error);
  return report.error ? EXIT_CODES[report.error.kind] : 0;
}

function resumeFlags({ env = [], sandbox }: RunFlags): string[] {
  // A value may be a secret, so it is not printed.
  const variables = env.map((flag) => `--env ${flag.replace(/=.*/s, "=…")}`);
  return sandbox ? variables : [...variables, "--no-sandbox"];
}

function modeOf({ plan, inPlace }: RunFlags): RunOptions["mode"] {
  if (plan) return "read_only";
  return inPlace ? "in_place" : "staged";
}
