import { withApp } from "../../app/app.ts";
import { openAgent } from "../../app/open.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { ExternalName } from "../../runtimes/catalogue.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { terminalLoan } from "../terminal-loan.ts";
import { showRunSummary } from "../views/run-summary.ts";
import { TranscriptView } from "../views/transcript.ts";
import { type AgentFlags, agentOptions } from "./agent-flags.ts";

/** The screen is the agent's, so what Paddock has to say waits until the agent has gone. */
export async function open(
  context: CommandContext,
  runtime: ExternalName,
  args: string[],
  flags: AgentFlags,
): Promise<number> {
  const { terminal } = context;
  const startedAt = Date.now();
  const transcript = new TranscriptView(terminal);
  const heldBack: Array<() => void> = [];
  const options = {
    ...agentOptions(context, flags),
    runtime,
    opening: { args, loan: terminalLoan(context) },
    onEvent(event: SessionEvent) {
      if (event.type === "turn_started") transcript.show(event);
      const isDenial = event.type === "connection" && event.decision.verdict !== "allow";
      if (isDenial || event.type === "notice") heldBack.push(() => transcript.show(event));
    },
  };
  const warn = (message: string) => void heldBack.push(() => terminal.warn(message));
  const report = await withApp(context.host, warn, (app) => openAgent(app, options)).finally(() => {
    for (const show of heldBack) show();
  });
  await showRunSummary(terminal, report, Date.now() - startedAt, []);
  return report.error ? EXIT_CODES[report.error.kind] : 0;
}
