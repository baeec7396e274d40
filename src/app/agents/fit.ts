import { type Agent, placeOfAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import type { AgentRuntime } from "../../policy/model-rules.ts";
import { RUNTIMES } from "../../runtimes/catalogue.ts";

/** Each of these can make another agent run code as it starts, or stop asking about its calls. */
export const LAUNCH_KEYS = ["command", "extra_args", "env"] as const;

/** Refuses an agent file or a flag that means nothing to this runtime, or that lacks the standing for it. */
export function requireFit(runtime: AgentRuntime, agent: Agent, flags: { record?: string }): void {
  const { definition, standing } = agent;
  const file = placeOfAgent(agent);
  const own = definition.runtime ?? runtime;
  const bound = (["command", "extra_args"] as const).find((key) => definition[key]);
  if (bound && (runtime === "native" || own !== runtime)) {
    const message = `${file} sets ${bound}, which is not meant for the runtime ${runtime}.`;
    throw new PaddockError("usage", message, "Name the runtime that it is for, or use another agent file.");
  }
  if (runtime === "native") return;
  if (flags.record !== undefined) {
    const message = "--record keeps the replies of Paddock's own loop alone.";
    throw new PaddockError("usage", message, "Leave it out, or use --runtime native.");
  }
  if (!RUNTIMES[runtime].program && !definition.command) {
    throw new PaddockError(
      "usage",
      `The runtime ${runtime} needs a program to run.`,
      `Give --agent a file with \`runtime: ${runtime}\` and \`command: [PROGRAM, ARGUMENT]\`.`,
    );
  }
  const granted = standing ? undefined : LAUNCH_KEYS.find((key) => definition[key]);
  if (!granted) return;
  throw new PaddockError(
    "refused",
    `${file} sets ${granted}, which decides how ${runtime} starts, and that file is not trusted.`,
    TRUST_REMEDY,
  );
}

/** Hooks bind a call only if the gate hears of it before it runs. `owner` is the agent that has them. */
export function requireReportedCalls(runtime: AgentRuntime | "open", owner: string): void {
  if (runtime === "native" || (runtime !== "open" && RUNTIMES[runtime].asksFirst)) return;
  throw new PaddockError(
    "refused",
    `There are hooks for tool calls in ${owner}, and ${runtime} does not report its calls before they run.`,
    "Use another runtime, or an agent that has only end_of_turn hooks.",
  );
}
