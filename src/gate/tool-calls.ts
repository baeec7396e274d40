import type { Decision, EventOf } from "../events/schema.ts";
import type { ToolAction } from "./action.ts";
import type { Connections } from "./connections.ts";
import { decideTool } from "./decide.ts";
import type { Questions } from "./questions.ts";
import type { GateParts } from "./ticket.ts";

export type ToolResult = Pick<EventOf<"tool_result">, "outcome" | "output" | "summary">;

/** The `source` of the denial of a call that could not have run under any policy. */
export const INVALID_CALL = "an invalid call";

const INTERRUPTED: ToolResult = {
  outcome: "cancelled",
  output: "The call was interrupted.",
  summary: "interrupted",
};

/** The gate's part for tool calls. */
export class ToolCalls {
  constructor(
    private readonly parts: GateParts,
    private readonly questions: Questions,
    private readonly connections: Connections,
  ) {}

  async perform<Input>(action: ToolAction<Input>, effect: (input: Input) => Promise<ToolResult>) {
    const decision = await this.#decide(action);
    if (!decision) {
      this.parts.log.append({ type: "tool_held", call_id: action.callId, name: action.name });
      return undefined;
    }
    return this.#logged(action, decision, async () => {
      if (decision.verdict === "deny") {
        const output = `Denied by policy: ${decision.reason} (${decision.source}).`;
        return { outcome: "denied", output, summary: `denied: ${decision.reason}` };
      }
      const { refusal } = this.parts.audit;
      if (refusal) {
        return {
          outcome: "denied",
          output: `The call did not run. ${refusal.message}`,
          summary: "not recorded",
        };
      }
      if (action.effect === "reads" || action.effect === "edits") return effect(action.input);
      this.connections.enter(action, decision);
      const result = await effect(action.input);
      return { ...result, output: [result.output, ...(await this.connections.leave())].join("\n") };
    });
  }

  refuse(action: ToolAction, result: ToolResult): Promise<ToolResult> {
    return this.#logged(
      action,
      { verdict: "deny", reason: "it cannot run as it was made", source: INVALID_CALL },
      async () => result,
    );
  }

  /** Nothing, if the call must be held. Calls run in order, so one that waits holds up all after it. */
  async #decide(action: ToolAction): Promise<Decision | undefined> {
    const ruling = decideTool(this.parts.terms, action);
    if (this.questions.open.length > 0) {
      if (ruling.verdict === "ask") await this.questions.foresee(action, ruling);
      return undefined;
    }
    if (ruling.verdict !== "ask") return ruling;
    const reply = await this.questions.aboutTool(action, ruling);
    return "decision" in reply ? reply.decision : undefined;
  }

  /** The decision is stored before `run` begins, and the outcome logged whatever happens. */
  async #logged(action: ToolAction, decision: Decision, run: () => Promise<ToolResult>): Promise<ToolResult> {
    const { callId: call_id, name, input, summary } = action;
    const { log } = this.parts;
    log.append({ type: "tool_call", call_id, name, input, summary, decision });
    const startedAt = Date.now();
    let result = INTERRUPTED;
    try {
      await log.flush();
      result = await run();
      return result;
    } finally {
      log.append({ type: "tool_result", call_id, name, ...result, duration_ms: Date.now() - startedAt });
    }
  }
}
