import { formatTokens } from "../../../display/figures.ts";
import { styled } from "../../terminal.ts";
import type { ChatContext } from "../context.ts";
import { type SlashCommand, wordOf } from "./command.ts";

const AUDIT_ENTRIES = 30;

export const REPORT_COMMANDS: SlashCommand[] = [
  { name: "usage", description: "Show what this conversation has used", isImmediate: true, run: usage },
  {
    name: "audit",
    takes: "[denied]",
    description: "Show its latest audit entries",
    isImmediate: true,
    run: audit,
  },
];

async function usage({ app, chat, out }: ChatContext): Promise<void> {
  const session = chat.sessionId;
  if (session === undefined) return out.line("No model calls yet.");
  const { reportUsage } = await import("../../../app/sessions/usage.ts");
  const { showUsageChart } = await import("../../views/usage.ts");
  showUsageChart(out, await reportUsage(app, ["agent", "model"], { session }), app.host.userHome);
  const { contextUsed, contextTokens } = chat.state;
  if (contextUsed && contextTokens)
    out.line(`Context: ${formatTokens(contextUsed)} of ${formatTokens(contextTokens)} tokens.`);
}

async function audit({ app, chat, out }: ChatContext, argument: string): Promise<void> {
  const verdict = wordOf(argument, ["denied"]) && "deny";
  const session = chat.sessionId;
  if (session === undefined) return out.line("Nothing has been recorded yet.");
  const { searchTrail } = await import("../../../app/audit/search.ts");
  const { showEntries } = await import("../../views/audit.ts");
  const pages = await searchTrail(app, { session, verdict, limit: AUDIT_ENTRIES });
  async function* entries() {
    for await (const page of pages) yield* page;
  }
  if ((await showEntries(out, entries())) === 0) out.line("Nothing has been denied.");
  else out.line(styled("dim", `All of it: paddock audit show --session ${session}`));
}
