import { PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { shellWord } from "../../base/wording.ts";
import type { WorkspaceMode } from "../../events/schema.ts";
import type { ToolAction } from "../../gate/action.ts";
import { killedNote } from "../../sandbox/resources/killed.ts";
import { runCommand } from "../../sessions/run-command.ts";
import { Session } from "../../sessions/session.ts";
import { runTurn, type TurnContext, type TurnEnd, type TurnSetup } from "../../sessions/turn.ts";
import { findProject } from "../../workspace/project.ts";
import type { Review } from "../../workspace/review/review.ts";
import type { App } from "../app.ts";
import { recoverProject } from "../review/recovery.ts";
import { askingOfExec } from "./asking.ts";
import { announce, placeTurn } from "./begin-turn.ts";
import { prepare, type TurnOptions } from "./preparation.ts";
import { recordingRefusal } from "./refusals.ts";

export interface ExecOptions extends TurnOptions {
  argv: readonly string[];
  staged: boolean;
  timeoutSeconds?: number;
}

export interface ExecReport extends TurnEnd {
  exitCode?: number;
  review?: Review;
}

/** Runs one command on this process's own standard streams. The gate judges it as a `shell` call. */
export async function execCommand(app: App, options: ExecOptions): Promise<ExecReport> {
  const project = findProject(app.host);
  await recoverProject(app, project);
  if (!options.staged) await app.mirror?.workspaces.requireOutside(project);
  const prepared = await recordingRefusal(app, { project: project.root }, () =>
    prepare(app, project, options),
  );
  const command = options.argv.map(shellWord).join(" ");
  const session = await Session.create(app, { project: project.root, kind: "command", title: command });
  try {
    session.log.subscribe(options.onEvent);
    const mode: WorkspaceMode = options.staged ? "staged" : "in_place";
    const { placement, staged } = await placeTurn(app, session, prepared, mode);
    const timeLimit = timeLimitOf(options.timeoutSeconds);
    const asking = askingOfExec(app, options);
    const setup = { ...prepared, session, mode, placement, asking, signal: options.signal, timeLimit };
    let exitCode: number | undefined;
    const end = await runTurn(setup, {
      async perform(context) {
        announce(app, setup, { prompt: command });
        exitCode = await admitAndRun(context, options.argv, command);
        return { text: "", outputs: { exit_code: exitCode } };
      },
    });
    return { ...end, exitCode, review: staged?.review };
  } finally {
    await session.release();
  }
}

function timeLimitOf(seconds: number | undefined): TurnSetup["timeLimit"] {
  if (seconds === undefined) return undefined;
  return {
    seconds,
    error: new PaddockError("limit", `The command timed out after ${seconds} s.`, "Raise --timeout."),
  };
}

async function admitAndRun(context: TurnContext, argv: readonly string[], summary: string) {
  const action: ToolAction<{ argv: readonly string[] }> = {
    kind: "tool",
    name: "shell",
    effect: "runs",
    callId: `call_${newId()}`,
    input: { argv },
    command: argv,
    summary,
  };
  let exitCode = 0;
  const result = await context.gate.perform(action, async (input) => {
    exitCode = await runCommand(context, input.argv);
    const killed = killedNote(context.policy.resources, exitCode);
    if (killed) context.log.warn(killed);
    return { outcome: exitCode === 0 ? "done" : "failed", output: "", summary: `exit code ${exitCode}` };
  });
  if (result?.outcome === "denied") {
    throw new PaddockError(
      "refused",
      result.output,
      "Run `paddock policy suggest` for the rule to add or remove.",
    );
  }
  return exitCode;
}
