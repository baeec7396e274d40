import * as z from "zod";
import { requirePermission } from "../../access/roles.ts";
import { agentRevisions } from "../../agents/revisions.ts";
import { agentSchema } from "../../agents/schema.ts";
import { section } from "../../base/config/fields.ts";
import { notFound } from "../../base/problem.ts";
import { storedAgent } from "../service/agents.ts";
import {
  type Definition,
  deleteDefinition,
  getDefinition,
  listDefinitions,
  putDefinition,
} from "../service/definitions.ts";
import { rehearse } from "../service/plan-turn.ts";
import { withDraft } from "../service/sessions.ts";
import { modelNameOf } from "../turn/worker.ts";
import { authorship, byName, namesQuery, pageOf, seenRevision } from "./fields.ts";
import { operation } from "./operation.ts";
import { checked } from "./perform.ts";
import { errorResource, validation } from "./resources.ts";
import { newSession } from "./sessions.ts";

const definitionResource = z
  .object({
    name: z.string(),
    source: z.enum(["built_in", "file", "stored"]),
    definition: agentSchema.describe("Of a file, only the keys that cannot hold a secret."),
    base: z.string().optional().describe("The agent to which this one only adds instructions."),
    ...authorship,
  })
  .meta({ id: "Definition" });

const revisionResource = z.object({
  revision: z.int(),
  definition: agentSchema.nullable().describe("Null for a removal."),
  author: z.string(),
  created_at: z.string(),
});

function showDefinition({ labels: _, ...shown }: Definition): z.infer<typeof definitionResource> {
  return shown;
}

export const DEFINITION_OPERATIONS = {
  listDefinitions: operation({
    method: "GET",
    path: "/api/definitions",
    summary: "List the project's agents, by name.",
    permission: "review",
    query: namesQuery,
    result: pageOf(definitionResource),
    async handle({ service, caller, query }) {
      const { data, has_more } = await listDefinitions(service, caller, query);
      return { data: data.map(showDefinition), has_more };
    },
  }),
  getDefinition: operation({
    method: "GET",
    path: "/api/definitions/{name}",
    summary: "Read an agent's definition.",
    permission: "review",
    params: byName,
    result: definitionResource,
    handle: async ({ service, caller, params }) =>
      showDefinition(await getDefinition(service, caller, params.name)),
  }),
  putDefinition: operation({
    method: "PUT",
    path: "/api/definitions/{name}",
    summary: "Store a new revision of a definition. One that no turn could run with is refused.",
    permission: "edit",
    params: byName,
    body: section({
      definition: agentSchema,
      revision: seenRevision,
    }),
    result: definitionResource,
    handle: async ({ service, caller, params, body: { definition, revision } }) =>
      showDefinition(await putDefinition(service, caller, params.name, { definition }, revision)),
  }),
  deleteDefinition: operation({
    method: "DELETE",
    path: "/api/definitions/{name}",
    summary: "Remove a definition. Its revisions can still be read.",
    permission: "edit",
    params: byName,
    handle: ({ service, caller, params }) => deleteDefinition(service, caller, params.name),
  }),
  listRevisions: operation({
    method: "GET",
    path: "/api/definitions/{name}/revisions",
    summary: "List a stored definition's revisions, the newest first.",
    permission: "review",
    params: byName,
    result: z.object({ data: z.array(revisionResource) }),
    async handle({ service, caller, params: { name } }) {
      const revisions = await agentRevisions.read(service.app.store, { tenant: caller.tenant, name });
      if (revisions.length === 0) throw notFound("stored definition", name);
      const data = revisions.map(({ revision, content, author, created_at }) => ({
        revision,
        definition: content?.definition ?? null,
        author,
        created_at,
      }));
      return { data };
    },
  }),
  validateAgent: operation({
    method: "POST",
    path: "/api/definitions/validate",
    summary:
      "Say whether a turn could run with an agent, or with a definition that is not stored. Nothing is made.",
    permission: "prepare",
    body: section({
      ...newSession.omit({ metadata: true }).shape,
      definition: z
        .record(z.string(), z.unknown())
        .optional()
        .describe("In place of `agent`. It takes an editor."),
    }),
    result: z.object({
      valid: z.boolean(),
      runtime: z.string().optional(),
      model: z.string().optional(),
      error: errorResource.shape.error.optional(),
    }),
    async handle({ service, caller, body: { definition, workspace, ...terms } }) {
      if (definition) requirePermission(caller, "edit");
      return validation(service.app, async () => {
        const content = definition && { definition: checked(agentSchema, definition) };
        const agent =
          content && (await storedAgent(service, caller, { name: "the agent", revision: 0, content }));
        const { runtime, worker } = await withDraft(service, caller, { workspace, terms }, (draft) =>
          rehearse(service, caller, draft, agent),
        );
        return { runtime, model: modelNameOf(worker) };
      });
    },
  }),
};
