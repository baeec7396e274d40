import * as z from "zod";
import { plainName, section } from "../../base/config/fields.ts";
import { Problem } from "../../base/problem.ts";
import { termsSchema } from "../../sessions/turn-terms.ts";

/** A parameter that only tunes a provider. */
export const ignored = z.unknown().optional().describe("Ignored.");

/** A list that may be given only if it is empty. */
export function none(why: string) {
  return z.array(z.unknown()).max(0, `must be empty: ${why}`).nullish();
}

/** A parameter of which only one value can be honoured. */
export function only<Value extends string | boolean | null>(value: Value, why: string) {
  return z.literal(value, `must be ${JSON.stringify(value)}: ${why}`);
}

export const agentName = plainName.describe("An agent's name. `default` always exists.");

export const SANDBOX_IS_OURS = "an agent runs in this server's sandbox, under its policy";

/** What an agent may be given, whether it is saved or inline. */
export const agentSettings = {
  instructions: termsSchema.shape.instructions.nullable(),
  tools: none("an agent's tools come from its definition, and run in the sandbox"),
  text: section({
    format: z.looseObject({ type: only("text", "replies follow no schema") }).nullish(),
    verbosity: ignored,
  }).nullish(),
  multi_agent: z.looseObject({ enabled: only(false, "an agent's definition names its children") }).nullish(),
  experimental: section({
    time_awareness: only(false, "no reminders of the time are sent").optional(),
  }).nullish(),
  default_environment: z.looseObject({ type: only("none", SANDBOX_IS_OURS) }).nullish(),
  compaction: ignored,
  reasoning: ignored,
  service_tier: ignored,
};

/** For what a schema cannot judge. */
export function badParam(param: string, fault: string, remedy: string): Problem {
  return new Problem("invalid_request", `${param}: ${fault}.`, remedy, { param });
}
