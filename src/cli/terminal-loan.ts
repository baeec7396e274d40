import { isatty } from "node:tty";
import { PaddockError } from "../base/errors.ts";
import { processFacts } from "../base/processes.ts";
import type { TerminalLoan } from "../sessions/open-turn.ts";
import type { CommandContext } from "./context.ts";
import { rememberTerminal } from "./terminal-reset.ts";

/**
 * The sandbox is a session of its own, so the terminal signals Paddock instead. Ctrl-Z suspends nothing: with
 * Paddock stopped, the agent would read what the user types to the shell.
 */
const FORWARDED = { SIGINT: "SIGINT", SIGQUIT: "SIGQUIT", SIGWINCH: "SIGWINCH", SIGTSTP: "SIGCONT" } as const;
const CAUGHT = Object.keys(FORWARDED) as Array<keyof typeof FORWARDED>;

/** Throws unless there is a terminal to lend. */
export function terminalLoan({ terminal, host }: CommandContext): TerminalLoan {
  if (!isatty(0) || !terminal.out.isTerminal || isInBackground()) {
    throw new PaddockError(
      "usage",
      "`paddock open` needs a terminal, in the foreground, for its input and output.",
      'Without one, use `paddock run --runtime NAME "…"`.',
    );
  }
  let giveBack: (() => void) | undefined;
  const end = () => {
    giveBack?.();
    giveBack = undefined;
  };
  process.on("exit", end);
  return {
    begin(forward) {
      const reset = rememberTerminal(host.env.TERM !== "dumb");
      const stopForwarding = forwardSignals(forward);
      giveBack = () => {
        reset();
        stopForwarding();
      };
    },
    end,
  };
}

function forwardSignals(forward: (signal: NodeJS.Signals) => void): () => void {
  const onSignal = (signal: keyof typeof FORWARDED) => forward(FORWARDED[signal]);
  const cancellers = process.listeners("SIGINT");
  for (const signal of CAUGHT) process.on(signal, onSignal);
  for (const listener of cancellers) process.off("SIGINT", listener);
  return () => {
    for (const listener of cancellers) process.on("SIGINT", listener);
    for (const signal of CAUGHT) process.off(signal, onSignal);
  };
}

/** Job control does not reach into the sandbox, so nothing else would keep the agent from the keyboard. */
function isInBackground(): boolean {
  const own = processFacts(process.pid);
  return !own || (own.foregroundGroupId !== -1 && own.foregroundGroupId !== own.groupId);
}
