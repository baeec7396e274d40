import type { ToolResult } from "../../../gate/gate.ts";
import type { Sandbox } from "../../../sandbox/sandbox.ts";
import type { TurnContext } from "../../../sessions/turn.ts";
import { failed, type Outcome } from "../../../workflows/interpreter/outcome.ts";

interface CallParts {
  context: TurnContext;
  identity: { callId: string; heldIn: string };
  /** Starts the sandbox and begins the step. Only a call that the gate has admitted uses it. */
  lend<T>(use: (sandbox: Sandbox) => Promise<T>): Promise<T>;
}

/** A `run` or `tool` step: one tool call, as the gate sees it. */
export interface Call {
  onlyReads: boolean;
  /** Set if it keeps the step's timeout itself. */
  graceMs?: number;
  /** Gives nothing if it is held for an answer. */
  perform(parts: CallParts): Promise<Outcome | undefined>;
}

export const RULE_REMEDY = "Change that rule, or the step.";

/** For a call that was denied, or failed. */
export function failureOfCall({ outcome, output }: ToolResult): Outcome {
  if (outcome === "denied") return { ...failed(output, RULE_REMEDY), status: "refused" };
  return failed(output, "Correct the step, or give it retry or on_error.");
}
