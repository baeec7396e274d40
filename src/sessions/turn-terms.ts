import * as z from "zod";
import { DEFAULT_AGENT } from "../agents/agent.ts";
import { plainName, positiveInteger } from "../base/config/fields.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Redactor } from "../base/redactor.ts";
import { AGENT_RUNTIMES } from "../policy/model-rules.ts";
import { dollars } from "../policy/schema.ts";

export function textUpTo(bytesMax: number) {
  return z.string().refine((text) => Buffer.byteLength(text) <= bytesMax, `is over ${formatBytes(bytesMax)}`);
}

const metadataText = z.string().max(LIMITS.metadataCharacters);

export const metadataSchema = z
  .record(metadataText, metadataText)
  .refine((all) => Object.keys(all).length <= LIMITS.metadataKeys, `has over ${LIMITS.metadataKeys} keys`);

/** All that a key which may run agents can choose. None of it defines a tool or a program, or lifts a rule. */
export const termsSchema = z.object({
  agent: plainName.optional().describe("An agent's name."),
  model: z
    .string()
    .min(1)
    .max(256)
    .optional()
    .describe("PROVIDER/MODEL or an alias, in place of the agent's."),
  runtime: z.enum(AGENT_RUNTIMES).optional().describe("In place of the agent's."),
  instructions: textUpTo(LIMITS.instructionBytes).optional().describe("Added to the agent's own."),
  mode: z.enum(["staged", "read_only"]).optional(),
  max_cost_usd: dollars.optional().describe("For the whole session. It cannot be above the policy's."),
  max_tokens: positiveInteger.optional().describe("The same, in tokens."),
  max_steps: positiveInteger.optional().describe("Model calls in a turn."),
  on_ask: z.enum(["wait", "deny"]).optional().describe("What a rule that says ask does. By default, wait."),
  frames: z
    .boolean()
    .optional()
    .describe("Whether a person can answer frames. A turn's own holds for that turn only."),
});

/** What a session was made with. Its terms are those of its next turn, unless that sets its own. */
export const setupSchema = z.object({
  terms: termsSchema,
  /** Null for an empty one that is the session's own. */
  workspace: z.string().nullable(),
  metadata: metadataSchema,
  /** The actor that made it. */
  created_by: z.string().optional(),
});

export type TurnTerms = z.infer<typeof termsSchema>;
export type SessionSetup = z.infer<typeof setupSchema>;

export function agentOf(terms: TurnTerms): string {
  return terms.agent ?? DEFAULT_AGENT;
}

/** Only free text: a secret that is spelt like an agent's name or a mode must not make the terms unreadable. */
export function redactTerms(redactor: Redactor, terms: TurnTerms): TurnTerms {
  const { agent, runtime, mode, on_ask, ...free } = terms;
  return { ...terms, ...redactor.value(free) };
}

export function redactSetup(redactor: Redactor, { terms, created_by, ...rest }: SessionSetup): SessionSetup {
  return { ...redactor.value(rest), terms: redactTerms(redactor, terms), created_by };
}

/** A turn's terms: the session's, with what the turn sets. Another agent brings its own model and runtime. */
export function termsOfTurn(session: TurnTerms, given: TurnTerms = {}): TurnTerms {
  const isNewAgent = given.agent !== undefined && given.agent !== agentOf(session);
  const kept = isNewAgent ? { ...session, model: undefined, runtime: undefined } : session;
  const set = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  return { ...kept, ...set, instructions: joinInstructions(session.instructions, given.instructions) };
}

/** What a turn sets stays for the session, but for its instructions, and `frames`: the next client may draw none. */
export function termsAfter(session: TurnTerms, turn: TurnTerms): TurnTerms {
  return { ...turn, instructions: session.instructions, frames: session.frames };
}

export function joinInstructions(...parts: Array<string | null | undefined>): string | undefined {
  return parts.filter(Boolean).join("\n\n") || undefined;
}
