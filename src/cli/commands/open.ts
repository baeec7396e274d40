import { withApp } from "../../app/app.ts";
import { openAgent } from "../../app/turn/open.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { ExternalName } from "../../runtimes/catalogue.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { terminalLoan } from "../terminal-loan.ts";
import { showRunSummary } from "../views/run-summary.ts";
import { TranscriptView } from "../views/transcript.ts";
import { type AgentFlags, agentOptions } from "./agent-flags.ts";

/** Once the screen is the agent's, what Paddock has to say waits until the agent has gone. */
export async function open(
  context: CommandContext,
  runtime: ExternalName,
  args: string[],
  flags: AgentFlags,
): Promise<number> {
  const { terminal } = context;
  const startedAt = Date.now();
  const shared = agentOptions(context, flags);
  const transcript = new TranscriptView(terminal);
  const loan = terminalLoan(context);
  let heldBack: Array<() => void> | undefined;
  const say = (show: () => void) => (heldBack ? void heldBack.push(show) : show());
  const begin: typeof loan.begin = (forward) => {
    heldBack = [];
    loan.begin(forward);
  };
  const options = {
    ...shared,
    runtime,
    opening: { args, loan: { ...loan, begin } },
    onEvent(event: SessionEvent) {
      const isDenial = event.type === "connection" && event.decision.verdict !== "allow";
      if (isDenial || event.type === "notice" || event.type === "turn_started")
        say(() => transcript.show(event));
    },
  };
  const warn = (message: string) => say(() => terminal.warn(message));
  const report = await withApp(context.host, warn, (app) => openAgent(app, options)).finally(() => {
    for (const show of heldBack ?? []) show();
  });
  await showRunSummary(terminal, report, Date.now() - startedAt, []);
  return report.error ? EXIT_CODES[report.error.kind] : 0;
}
