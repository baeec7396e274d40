import * as z from "zod";
import type { DefinitionContent } from "../../agents/revisions.ts";
import { pageQuery } from "../../app/api/fields.ts";
import { operation } from "../../app/api/operation.ts";
import {
  type Definition,
  deleteDefinition,
  getDefinition,
  listDefinitions,
  putDefinition,
} from "../../app/service/definitions.ts";
import { section } from "../../base/config/fields.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { metadataSchema } from "../../sessions/turn-terms.ts";
import { listOf, showList } from "../openai-fields.ts";
import { agentName, agentSettings, badParam } from "./fields.ts";
import { agentResource, deletionOf } from "./resources.ts";
import { showAgent } from "./show-agent.ts";

/** OpenAI's routes that have the form of an agent's. */
const NOT_SERVED = ["automations", "environments", "history_stores", "memory_stores"];

/** It throws, so that these are missing routes whatever their body holds. */
const byAgent = z.object({
  id: z.string().transform((id) => {
    if (!NOT_SERVED.includes(id)) return id;
    throw new Problem("not_found", `There is no route /v1/agents/${id}.`, "See /api/openapi.json.");
  }),
});

const newAgent = section({
  model: agentName,
  name: z.string().max(LIMITS.metadataCharacters).nullish(),
  metadata: metadataSchema.nullish(),
  ...agentSettings,
});

const agentChange = newAgent.partial();

export const AGENT_OPERATIONS = {
  createAgent: operation({
    method: "POST",
    path: "/v1/agents",
    summary: "Save an agent: the one that `model` names, with more instructions.",
    permission: "edit",
    body: newAgent,
    result: agentResource,
    async handle({ service, caller, body: { model, name = null, metadata, instructions }, once }) {
      const definition = { instructions: instructions || undefined };
      const content = { base: model, definition, labels: { name, metadata: metadata ?? {} } };
      // Agents are listed by id, and these then come in the order of their making.
      const fresh = `agent_${Date.now().toString(36)}${newId()}`;
      const id = await once(
        async (keep) =>
          (await putDefinition(service, caller, fresh, content, 0, keep).catch(blameModel)).name,
      );
      return showAgent(await getDefinition(service, caller, id));
    },
  }),
  listAgents: operation({
    method: "GET",
    path: "/v1/agents",
    summary: "List all the project's agents, by id.",
    permission: "review",
    query: pageQuery,
    result: listOf(agentResource),
    async handle({ service, caller, query }) {
      const { data, has_more } = await listDefinitions(service, caller, query);
      return showList(data.map(showAgent), has_more);
    },
  }),
  getAgent: operation({
    method: "GET",
    path: "/v1/agents/{id}",
    summary: "Read an agent.",
    permission: "review",
    params: byAgent,
    result: agentResource,
    handle: async ({ service, caller, params }) => showAgent(await getDefinition(service, caller, params.id)),
  }),
  updateAgent: operation({
    method: "POST",
    path: "/v1/agents/{id}",
    summary: "Store a new revision of an agent. What is not given stays as it is.",
    permission: "edit",
    params: byAgent,
    body: agentChange,
    result: agentResource,
    async handle({ service, caller, params: { id }, body }) {
      const before = await getDefinition(service, caller, id);
      const writing = putDefinition(service, caller, id, changed(before, body), before.revision ?? 0);
      return showAgent(await writing.catch(blameModel));
    },
  }),
  deleteAgent: operation({
    method: "DELETE",
    path: "/v1/agents/{id}",
    summary: "Remove a stored agent.",
    permission: "edit",
    params: byAgent,
    result: deletionOf("agent.deleted"),
    async handle({ service, caller, params: { id } }) {
      await deleteDefinition(service, caller, id);
      return { id, object: "agent.deleted", deleted: true } as const;
    },
  }),
};

function changed(before: Definition, change: z.infer<typeof agentChange>): DefinitionContent {
  const shown = showAgent(before);
  const { model = shown.model, name = shown.name, metadata = shown.metadata } = change;
  const { instructions = shown.instructions } = change;
  // A base would take the place of its tools and its policy.
  if (before.base === undefined && model !== shown.model)
    throw badParam("model", "this agent has a definition of its own", "Change that under /api/definitions.");
  return {
    base: before.base === undefined ? undefined : model,
    definition: { ...before.definition, instructions: instructions || undefined },
    labels: { ...before.labels, name, metadata: metadata ?? {} },
  };
}

/** What a definition calls its base is `model` here. */
function blameModel(error: unknown): never {
  if (!(error instanceof Problem) || error.param !== "base") throw error;
  throw new Problem(error.code, error.message, error.remedy, { param: "model" });
}
