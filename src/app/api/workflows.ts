import * as z from "zod";
import { requirePermission } from "../../access/roles.ts";
import { section } from "../../base/config/fields.ts";
import type { JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { notFound } from "../../base/problem.ts";
import { graphOf, graphSchema } from "../../workflows/definition/graph.ts";
import { mermaidOf } from "../../workflows/definition/mermaid.ts";
import { workflowRevisions } from "../../workflows/definition/revisions.ts";
import {
  contentOf,
  deleteWorkflow,
  getWorkflow,
  listWorkflows,
  putWorkflow,
  rehearseRun,
  UNNAMED,
  unstored,
} from "../service/stored-workflows.ts";
import { findWorkflow } from "../service/workflows.ts";
import { storedInputs } from "../workflows/create.ts";
import {
  authorship,
  byName,
  namesQuery,
  page,
  pageOf,
  pageQuery,
  seenRevision,
  wholeNumber,
} from "./fields.ts";
import { operation } from "./operation.ts";
import { errorResource, validation } from "./resources.ts";
import { newRun } from "./runs.ts";

const definition = z.record(z.string(), z.unknown());

const written = {
  definition: definition.optional().describe("With the keys of a workflow file."),
  yaml: z.string().optional().describe("In place of `definition`: the text of such a file."),
  workspace: z.string().min(1).optional().describe("Where its runs work, unless one names another."),
};

const workflowResource = z
  .object({
    name: z.string(),
    source: z.enum(["file", "stored"]),
    definition: definition.describe("Of a file, and in a list, only its description, inputs and limits."),
    yaml: z.string().optional().describe("Its text, if it was stored as text."),
    workspace: written.workspace,
    ...authorship,
  })
  .meta({ id: "Workflow" });

const revisionResource = z.object({
  revision: z.int(),
  definition: definition.nullable().describe("Null for a removal."),
  workspace: written.workspace,
  author: z.string(),
  created_at: z.string(),
});

export const WORKFLOW_OPERATIONS = {
  listWorkflows: operation({
    method: "GET",
    path: "/api/workflows",
    summary: "List the project's workflows, by name.",
    permission: "review",
    query: namesQuery,
    result: pageOf(workflowResource),
    handle: ({ service, caller, query }) => listWorkflows(service, caller, query),
  }),
  getWorkflow: operation({
    method: "GET",
    path: "/api/workflows/{name}",
    summary: "Read a workflow.",
    permission: "review",
    params: byName,
    result: workflowResource,
    handle: ({ service, caller, params }) => getWorkflow(service, caller, params.name),
  }),
  putWorkflow: operation({
    method: "PUT",
    path: "/api/workflows/{name}",
    summary: "Store a new revision of a workflow. One that no run could start with is refused.",
    permission: "edit",
    params: byName,
    body: section({ ...written, revision: seenRevision }),
    result: workflowResource,
    handle: ({ service, caller, params, body: { revision, ...given } }) =>
      putWorkflow(service, caller, params.name, given, revision),
  }),
  deleteWorkflow: operation({
    method: "DELETE",
    path: "/api/workflows/{name}",
    summary: "Remove a stored workflow. Its runs go on, and its revisions can still be read.",
    permission: "edit",
    params: byName,
    handle: ({ service, caller, params }) => deleteWorkflow(service, caller, params.name),
  }),
  listWorkflowRevisions: operation({
    method: "GET",
    path: "/api/workflows/{name}/revisions",
    summary: "List a stored workflow's revisions, the newest first.",
    permission: "review",
    params: byName,
    query: z.object({
      after: wholeNumber.optional().describe("The last revision of the page before."),
      limit: pageQuery.shape.limit.describe(`A page has ${LIMITS.pageWorkflowRevisions} at most.`),
    }),
    result: pageOf(revisionResource),
    async handle({ service, caller, params: { name }, query }) {
      const { store } = service.app;
      const key = { tenant: caller.tenant, name };
      if (!(await workflowRevisions.firstWritten(store, key))) throw notFound("stored workflow", name);
      const limit = Math.min(query.limit, LIMITS.pageWorkflowRevisions);
      const revisions = await workflowRevisions.read(store, key, limit + 1, query.after);
      const data = revisions.map(({ revision, content, author, created_at }) => ({
        revision,
        definition: content ? { ...content.definition } : null,
        workspace: content?.workspace,
        author,
        created_at,
      }));
      return page(data, { limit });
    },
  }),
  graphWorkflow: operation({
    method: "GET",
    path: "/api/workflows/{name}/graph",
    summary: "Give a workflow's graph, as data and as a Mermaid flowchart.",
    permission: "review",
    params: z.object({ name: newRun.shape.workflow }),
    result: z.object({ mermaid: z.string(), graph: graphSchema }),
    async handle({ service, caller, params }) {
      const { bundle } = await findWorkflow(service, caller, params.name);
      const shown = service.app.redactor.value(bundle);
      return { mermaid: mermaidOf(shown), graph: graphOf(shown) };
    },
  }),
  validateWorkflow: operation({
    method: "POST",
    path: "/api/workflows/validate",
    summary:
      "Say whether a run could start, by name or with a definition that is not stored. Nothing is made.",
    permission: "prepare",
    body: section({
      ...newRun.omit({ metadata: true }).partial().shape,
      definition: definition.optional().describe("In place of the stored one. It takes an editor."),
      yaml: written.yaml,
    }),
    result: z.object({ valid: z.boolean(), error: errorResource.shape.error.optional() }),
    async handle({ service, caller, body: { workflow, definition, yaml, inputs, ...choices } }) {
      const isByName = workflow !== undefined && definition === undefined && yaml === undefined;
      if (definition !== undefined || yaml !== undefined) requirePermission(caller, "edit");
      const read = () => {
        if (isByName) return findWorkflow(service, caller, workflow);
        const content = contentOf(service, workflow, { definition, yaml });
        return unstored(service, caller, workflow ?? content.definition.name ?? UNNAMED, content);
      };
      return validation(service.app, async () => {
        const found = await read();
        if (inputs) storedInputs(service, found.bundle.root, inputs as JsonObject);
        await rehearseRun(service, caller, found, choices);
        return {};
      });
    },
  }),
};
