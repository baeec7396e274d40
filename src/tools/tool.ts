import * as z from "zod";
import { LIMITS } from "../base/limits.ts";
import type { EventLog } from "../events/event-log.ts";
import type { ToolAction } from "../gate/action.ts";
import type { Terms } from "../gate/decide.ts";
import type { ToolResult } from "../gate/gate.ts";
import type { Network } from "../gateway/network.ts";
import type { ToolDescription } from "../models/model.ts";
import type { Policy } from "../policy/policy.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Survey } from "../workspace/survey.ts";

export interface ToolContext {
  sandbox: Sandbox;
  network: Network;
  policy: Policy;
  turn: { workspace: Terms["workspace"]; survey: Survey; log: EventLog; signal: AbortSignal };
  /** The most that one result may hold. Less than the fixed limit for a model with a small context. */
  outputBytesMax: number;
  /** The same for searches and commands, whose output is far more often long by accident than a file is. */
  briefOutputBytesMax: number;
}

export function toolContext(
  {
    sandbox,
    network,
    policy,
    workspace,
    survey,
    log,
    signal,
  }: Pick<ToolContext, "sandbox" | "network" | "policy"> & ToolContext["turn"],
  contextTokens: number,
): ToolContext {
  // A byte for each token of the window is about a third of it.
  const outputBytesMax = Math.min(LIMITS.toolOutputBytes, contextTokens);
  return {
    sandbox,
    network,
    policy,
    turn: { workspace, survey, log, signal },
    outputBytesMax,
    briefOutputBytesMax: Math.min(LIMITS.commandOutputBytes, outputBytesMax),
  };
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Input>;
  /** What the model is shown, for a tool that was declared in JSON Schema. Its arguments are passed on as they are. */
  inputSchema?: ToolDescription["inputSchema"];
  /** The least that a call does. `describe` may say that one does more. */
  effect: ToolAction["effect"];
  describe(input: Input): Pick<ToolAction, "summary" | "path" | "command" | "destination" | "frame"> & {
    effect?: ToolAction["effect"];
  };
  run(input: Input, context: ToolContext, action: ToolAction): Promise<ToolResult>;
}

export function defineTool<Input>(tool: Tool<Input>): Tool {
  return tool;
}

/** A failure that the model can correct. Its message is the call's result. */
export class ToolError extends Error {}

/** Text that will be an argument of a process, where a zero byte cannot go. */
export function argument(lengthMax: number) {
  return z
    .string()
    .min(1)
    .max(lengthMax)
    .refine((text) => !text.includes("\0"), "must not hold a zero byte");
}

export const pathArgument = argument(LIMITS.pathCharacters);

export function done(output: string, summary: string): ToolResult {
  return { outcome: "done", output, summary };
}
