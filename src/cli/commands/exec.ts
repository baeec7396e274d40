import { withApp } from "../../app/app.ts";
import { reviewedOn } from "../../app/review/review-command.ts";
import { execCommand } from "../../app/turn/exec.ts";
import type { CommandContext } from "../context.ts";
import { EXEC_EXIT_CODES } from "../exit-codes.ts";
import { NetworkNotices } from "../views/network-notices.ts";
import { promptAtTerminal, type TurnFlags, turnOptions } from "./turn-flags.ts";

interface ExecFlags extends TurnFlags {
  staged?: boolean;
  timeout?: number;
}

/** Stdout is the command's alone. What Paddock has to say goes to stderr. */
export async function exec(context: CommandContext, argv: string[], flags: ExecFlags): Promise<number> {
  const { terminal } = context;
  const networkNotices = new NetworkNotices();
  const { result, error, exitCode, review } = await withApp(context.host, context.warn, (app) =>
    execCommand(app, {
      ...turnOptions(context, flags),
      argv,
      staged: flags.staged === true,
      timeoutSeconds: flags.timeout,
      promptPerson: promptAtTerminal(context),
      onEvent(event) {
        const message = event.type === "notice" ? event.message : networkNotices.of(event);
        if (message === undefined) return;
        if (event.type === "published") terminal.err.line(message);
        else terminal.warn(message);
      },
    }),
  );
  if (result.error) terminal.problem(result.error);
  if (review) {
    const { reviewSteps, showNext, showStagedSummary } = await import("../views/staged.ts");
    const session = reviewedOn(context.host, result.id);
    showStagedSummary(terminal.err, session, review);
    if (review.files.length > 0) showNext(terminal.err, reviewSteps(session));
  }
  return error || exitCode === undefined ? EXEC_EXIT_CODES[error?.kind ?? "failed"] : exitCode;
}
