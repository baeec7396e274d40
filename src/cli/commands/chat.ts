import { withApp } from "../../app/app.ts";
import { Chat } from "../../app/chat/chat.ts";
import type { RunOptions } from "../../app/turn/plan-run.ts";
import { PaddockError } from "../../base/errors.ts";
import { showFarewell } from "../chat/greeting.ts";
import { ChatLoop } from "../chat/loop.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { type AgentFlags, agentOptions } from "./agent-flags.ts";

interface ChatFlags extends AgentFlags, Pick<RunOptions, "runtime"> {
  continue?: boolean;
}

export async function chat(context: CommandContext, words: string[], flags: ChatFlags): Promise<number> {
  const { host, terminal, signal } = context;
  requireTerminal(context);
  const options = { ...agentOptions(context, flags), runtime: flags.runtime, continue: flags.continue };
  await withApp(host, context.warn, async (app) => {
    const opened = await Chat.open(app, options);
    const loop = new ChatLoop(app, opened, context);
    try {
      await loop.run(words.join(" "));
    } finally {
      loop.close();
      await opened.close();
    }
    showFarewell(terminal.out, opened, options, app);
  });
  return signal.aborted ? EXIT_CODES.cancelled : 0;
}

function requireTerminal({ host, terminal }: CommandContext): void {
  if (terminal.isInteractive && host.env.TERM !== "dumb") return;
  throw new PaddockError(
    "usage",
    terminal.isInteractive
      ? "A chat needs a terminal that can move its cursor, and TERM is dumb."
      : "A chat needs a terminal for both its input and its output.",
    'Use `paddock run "the task"`, with --resume ID to carry a session on.',
  );
}
