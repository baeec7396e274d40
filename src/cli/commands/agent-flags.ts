import type { RunOptions } from "../../app/turn/plan-run.ts";
import type { CommandContext } from "../context.ts";
import { requireApplyForAccept } from "./apply-flags.ts";
import { type TurnFlags, turnOptions } from "./turn-flags.ts";

/** The flags that `run` and `open` share. */
export interface AgentFlags extends TurnFlags, Pick<RunOptions, "agent" | "model" | "resume"> {
  plan?: boolean;
  inPlace?: boolean;
  apply?: boolean;
  accept?: string[];
  maxSteps?: number;
  maxSeconds?: number;
  maxCostUsd?: number;
  maxTokens?: number;
}

export function agentOptions(context: CommandContext, flags: AgentFlags) {
  requireApplyForAccept(flags);
  return {
    ...turnOptions(context, flags),
    agent: flags.agent,
    model: flags.model,
    resume: flags.resume,
    mode: modeOf(flags),
    apply: flags.apply === true,
    accept: flags.accept ?? [],
    max_steps: flags.maxSteps,
    max_seconds: flags.maxSeconds,
    max_cost_usd: flags.maxCostUsd,
    max_tokens: flags.maxTokens,
  };
}

function modeOf({ plan, inPlace }: AgentFlags): RunOptions["mode"] {
  if (plan) return "read_only";
  return inPlace ? "in_place" : undefined;
}
