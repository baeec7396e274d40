import * as z from "zod";
import type { Call } from "../../app/api/operation.ts";
import { getDefinition } from "../../app/service/definitions.ts";
import type { ApiSession, SessionRequest } from "../../app/service/sessions.ts";
import { plainName, positiveInteger, section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import {
  agentOf,
  metadataSchema,
  type SessionSetup,
  type TurnTerms,
  termsOfTurn,
} from "../../sessions/turn-terms.ts";
import { requireModel } from "../openai-models.ts";
import { agentName, agentSettings, badParam, ignored, none, only, SANDBOX_IS_OURS } from "./fields.ts";
import { messageEvent, messages, promptOf } from "./inputs.ts";
import { readIdentity, showAgent } from "./show-agent.ts";

export const CENTS_PER_USD = 100;

const workspaceName = z
  .string()
  .refine((name) => plainName.safeParse(name).success, "must be a workspace's name, never a path");

const environment = z.discriminatedUnion(
  "type",
  [
    section({ type: z.literal("none") }),
    section({
      type: z.literal("self_hosted"),
      workspace_directory: workspaceName,
      capability_directories: none("an agent's definition names its skills"),
    }),
  ],
  { error: `must be "none" or "self_hosted": ${SANDBOX_IS_OURS}` },
);

const cents = positiveInteger.max(LIMITS.costCapUsd * CENTS_PER_USD);

const sessionSettings = {
  metadata: metadataSchema.nullish().describe("`workspace` names the session's workspace."),
  spend_control: section({ limit: cents.nullable().describe("In cents, for the whole session.") }).nullish(),
  access_programs: section({ cyber: only("standard", "there are no access programs").nullish() }).nullish(),
  expires_after: only(null, "a session lasts until it is deleted or pruned").optional(),
  review: only("none", "the policy decides what is asked, and a person answers").optional(),
  vault_ids: none("an agent's definition names its secrets"),
  prompt_cache_options: ignored,
};

/** It may be one that was read from the API, and so have these fields too. */
const asItWasRead = {
  object: ignored,
  name: ignored,
  metadata: ignored,
  created_at: ignored,
  updated_at: ignored,
};

export const newSession = section({
  agent: section({
    id: agentName.optional(),
    model: agentName.optional(),
    ...agentSettings,
    ...asItWasRead,
  }).optional(),
  agent_id: agentName.optional(),
  environment: environment.optional(),
  input: z.union([z.string(), messages], "must be text or a list of messages").nullish(),
  events: z.array(messageEvent).max(LIMITS.batchEvents).nullish(),
  stream: z.boolean().nullish(),
  stream_options: ignored,
  ...sessionSettings,
});

export const sessionChange = section({
  agent: section({
    model: agentName.optional(),
    tools: agentSettings.tools,
    reasoning: ignored,
    service_tier: ignored,
  }).optional(),
  ...sessionSettings,
});

type NewSession = z.infer<typeof newSession>;

export async function requestOf(call: Call<unknown, unknown, NewSession>): Promise<SessionRequest> {
  const { body } = call;
  const terms = { ...(await agentTerms(call)), max_cost_usd: capOf(body.spend_control) };
  return { terms, workspace: workspaceOf(body), metadata: body.metadata ?? {} };
}

export function firstPrompt({ input, events }: NewSession): string | undefined {
  if (!events?.length) return input === null || input === undefined ? undefined : promptOf(input, "input");
  if (input) throw badParam("events", "there is a message in input too", "Give only one of the two.");
  const said = events.flatMap((event) => event.input);
  return promptOf(said, "events");
}

export async function changedSetup(
  call: Pick<Call, "service" | "caller">,
  session: ApiSession,
  change: z.infer<typeof sessionChange>,
) {
  const { setup } = session;
  const { agent, spend_control, metadata = setup.metadata } = change;
  const named = change.metadata?.workspace;
  if (named !== undefined && named !== setup.workspace)
    throw badParam("metadata.workspace", "a session keeps its workspace", "Make a new session for another.");
  const cap = spend_control === undefined ? setup.terms.max_cost_usd : capOf(spend_control);
  if (cap === undefined && setup.terms.max_cost_usd !== undefined)
    throw badParam("spend_control", "a session's limit cannot be removed", "Raise it instead.");
  // A saved agent shows its base as its model, and to send that back changes nothing.
  const { model } = await readIdentity(call.service, call.caller, agentOf(setup.terms));
  const another = agent?.model === model ? undefined : agent?.model;
  if (another !== undefined) await requireModel(call, another);
  const terms = termsOfTurn(setup.terms, { agent: another, max_cost_usd: cap });
  return { ...setup, terms, metadata: metadata ?? {} } satisfies SessionSetup;
}

async function agentTerms(call: Call<unknown, unknown, NewSession>): Promise<TurnTerms> {
  const { service, caller, body } = call;
  const { agent = {}, agent_id: id = agent.id } = body;
  const instructions = agent.instructions ?? undefined;
  if (id === undefined && agent.model !== undefined) await requireModel(call, agent.model);
  if (id === undefined) return { agent: agent.model, instructions };
  if (agent.id !== undefined && agent.id !== id)
    throw badParam("agent.id", "is not the same as agent_id", "Give only one of the two.");
  const saved = showAgent(await getDefinition(service, caller, id));
  if (agent.model !== undefined && agent.model !== saved.model && agent.model !== id)
    throw badParam("agent.model", "names another agent than the id does", "Give only one of the two.");
  // An agent that was read and sent back must not be told everything twice.
  return { agent: id, instructions: instructions === saved.instructions ? undefined : instructions };
}

function workspaceOf({ environment, metadata }: NewSession): string | undefined {
  const named = metadata?.workspace;
  if (environment?.type !== "self_hosted") return named;
  if (named === undefined || named === environment.workspace_directory)
    return environment.workspace_directory;
  throw badParam("metadata.workspace", "is not the environment's workspace", "Give only one of the two.");
}

function capOf(control: NewSession["spend_control"]): number | undefined {
  return control?.limit ? control.limit / CENTS_PER_USD : undefined;
}
