import { withApp } from "../../app/app.ts";
import { execCommand } from "../../app/exec.ts";
import type { CommandContext } from "../context.ts";
import { EXEC_EXIT_CODES } from "../exit-codes.ts";
import { type TurnFlags, turnOptions } from "./turn-flags.ts";

interface ExecFlags extends TurnFlags {
  staged?: boolean;
  timeout?: number;
}

/** Stdout is the command's alone. What Paddock has to say goes to stderr. */
export async function exec(context: CommandContext, argv: string[], flags: ExecFlags): Promise<number> {
  const { terminal } = context;
  const { result, error, exitCode, review } = await withApp(context.host, context.warn, (app) =>
    execCommand(app, {
      ...turnOptions(context, flags),
      argv,
      staged: flags.staged === true,
      timeoutSeconds: flags.timeout,
      onEvent(event) {
        if (event.type === "notice") terminal.warn(event.message);
      },
    }),
  );
  if (result.error) terminal.problem(result.error);
  if (review) {
    const { reviewSteps, showNext, showStagedSummary } = await import("../views/staged.ts");
    showStagedSummary(terminal.err, result.id, review);
    if (review.files.length > 0) showNext(terminal.err, reviewSteps(result.id));
  }
  return error || exitCode === undefined ? EXEC_EXIT_CODES[error?.kind ?? "failed"] : exitCode;
}
