import * as z from "zod";
import type { Call } from "../../app/api/operation.ts";
import { section } from "../../base/config/fields.ts";
import { metadataSchema, termsSchema } from "../../sessions/turn-terms.ts";
import { SERVER_LABEL } from "../openai-fields.ts";
import { inputSchema } from "./input.ts";

/** Clients send null for what they leave unset. */
function refused(remedy: string) {
  return z.null(`cannot be honoured. ${remedy}`).optional().describe(`Refused. ${remedy}`);
}

function only<const Value extends string | number | boolean>(value: Value, why: string) {
  return z.literal(value, `can only be ${JSON.stringify(value)}. ${why}`);
}

const NO_LOGPROBS = "An agent gives no log probabilities.";
const OWN_TOOLS = "An agent's tools come from its definition, and a request can add none.";

/** `@openai/agents` accepts a question only from a server that it has declared. Nothing here is dialled or kept. */
const ownServer = z.object({
  type: only("mcp", OWN_TOOLS),
  server_label: only(SERVER_LABEL, OWN_TOOLS),
  allowed_tools: refused("Set `tools` in the agent's definition."),
});

/** They tune a model or OpenAI's own service. None is a cap, and none changes the shape of the reply. */
const HINTS = {
  background_options: z.object({ continuation_id: refused("Use previous_response_id.") }).nullish(),
  context_management: z.array(z.object({})).nullish(),
  image: z.object({}).nullish(),
  include: z
    .array(z.string().refine((name) => !name.endsWith("logprobs"), `cannot be honoured. ${NO_LOGPROBS}`))
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  prompt_cache_key: z.string().nullish(),
  prompt_cache_options: z.object({ prewarm: only(false, "Each request runs a turn.").nullish() }).nullish(),
  prompt_cache_retention: z.string().nullish(),
  reasoning: z.object({}).nullish(),
  service_tier: z.string().nullish(),
  stream_options: z.object({}).nullish(),
  temperature: z.number().nullish(),
  text: z
    .object({ format: z.object({ type: only("text", "Ask for JSON in the instructions.") }).nullish() })
    .nullish(),
  top_p: z.number().nullish(),
  truncation: z.string().nullish(),
};

export const createRequest = section({
  model: z.string().nullish().describe("An agent's name. By default the conversation's, or `default`."),
  input: inputSchema.optional(),
  instructions: termsSchema.shape.instructions.nullable(),
  previous_response_id: z.string().nullish(),
  metadata: metadataSchema.nullish().describe("`workspace` names a new session's workspace."),
  stream: z.boolean().nullish(),
  background: z.boolean().nullish(),
  store: z.boolean().nullish().describe("If false, the response cannot be read again. Its session is kept."),
  user: z.string().nullish().describe("A history that is resent as text finds only this user's sessions."),
  safety_identifier: z.string().nullish().describe("The same."),
  paddock: section(termsSchema.omit({ agent: true, model: true, runtime: true, instructions: true }).shape)
    .nullish()
    .describe("Terms of the turn that OpenAI's API has no name for."),
  tools: z.array(ownServer).nullish(),
  tool_choice: only("auto", "The agent chooses its tools.").nullish(),
  top_logprobs: only(0, NO_LOGPROBS).nullish(),
  ...HINTS,
  access_programs: refused("They are OpenAI's own."),
  conversation: refused("Use previous_response_id."),
  max_output_tokens: refused("Use paddock.max_tokens or paddock.max_cost_usd."),
  max_tool_calls: refused("Use paddock.max_steps."),
  moderation: refused("Paddock moderates nothing."),
  prompt: refused("Store an agent's definition, and name it as the model."),
  storage_routing: refused("Everything is kept in the server's own store."),
});

export type CreateRequest = z.infer<typeof createRequest>;
export type Create = Call<unknown, unknown, CreateRequest>;

/** The response names these, so that nothing is dropped in silence. */
export function ignoredIn(request: CreateRequest): string[] {
  return Object.entries(request)
    .filter(
      ([name, value]) => name in HINTS && value !== null && !(Array.isArray(value) && value.length === 0),
    )
    .map(([name]) => name);
}
