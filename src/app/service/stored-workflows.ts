import type { Caller } from "../../access/roles.ts";
import { PaddockError } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { parseWorkflow } from "../../workflows/definition/load.ts";
import {
  placeOfStored,
  type WorkflowContent,
  workflowRevisions,
} from "../../workflows/definition/revisions.ts";
import type { PageQuery } from "../api/fields.ts";
import { refuseSecrets } from "../secrets/refuse-secrets.ts";
import { checkRun } from "../workflows/checks/check.ts";
import { pageByName } from "./lists.ts";
import { readStored, revise, type Shelf, UNSTORED } from "./revise.ts";
import { type RunChoices, withSetting } from "./runs.ts";
import type { Service } from "./service.ts";
import { fileBundle, workflowFiles } from "./workflow-files.ts";
import { type FoundWorkflow, storedBundle } from "./workflows.ts";

const WORKFLOWS: Shelf<WorkflowContent> = {
  noun: "workflow",
  entry: "workflow",
  revisions: workflowRevisions,
  hasFile: async (service, { tenant }, name) => workflowFiles(service, tenant).has(name),
};

/** A workflow as a request gives it: as JSON, or as the text of a file. */
export interface Written {
  definition?: object;
  yaml?: string;
  workspace?: string;
}

export async function getWorkflow(service: Service, caller: Caller, name: string) {
  const file = workflowFiles(service, caller.tenant).get(name);
  if (file) {
    // The rest may hold secrets and paths of the host.
    const { description, inputs, limits } = (await fileBundle(service, file)).root.definition;
    const definition = service.app.redactor.value({ description, inputs, limits });
    return { name, source: "file" as const, definition, ...UNSTORED };
  }
  const stored = await readStored(service, caller, WORKFLOWS, name);
  if (!stored) throw notFound("workflow", name);
  const { lines: _, definition, ...rest } = stored;
  return { name, source: "stored" as const, definition: { ...definition }, ...rest };
}

/** Without their steps and text, which may be large. */
export async function listWorkflows(service: Service, caller: Caller, query: PageQuery) {
  const { tenant } = caller;
  const stored = await workflowRevisions.names(service.app.store, tenant);
  const names = [...new Set([...workflowFiles(service, tenant).keys(), ...stored])].sort();
  return pageByName(service, "workflow", names, query, async (name) => {
    const workflow = await getWorkflow(service, caller, name);
    const { description, inputs, limits } = workflow.definition;
    return { ...workflow, yaml: undefined, definition: { description, inputs, limits } };
  });
}

/** Stores a new revision, if a run could start with it now. Runs keep the revision that they started with. */
export async function putWorkflow(
  service: Service,
  caller: Caller,
  name: string,
  written: Written,
  revision?: number,
) {
  const content = contentOf(service, name, written);
  const check = async () => rehearseRun(service, caller, await unstored(service, caller, name, content), {});
  await revise(service, caller, WORKFLOWS, { name, revision, content, check });
  return getWorkflow(service, caller, name);
}

export function deleteWorkflow(service: Service, caller: Caller, name: string): Promise<void> {
  return revise(service, caller, WORKFLOWS, { name });
}

/** As it would be found, if it were stored. */
export async function unstored(service: Service, caller: Caller, name: string, content: WorkflowContent) {
  return { bundle: await storedBundle(service, caller, name, content), workspace: content.workspace };
}

/** Throws whatever would refuse a run. Nothing is made. */
export function rehearseRun(service: Service, caller: Caller, found: FoundWorkflow, choices: RunChoices) {
  return withSetting(service, caller, found, choices, checkRun);
}

/** With no `name`, the definition may call itself anything. */
export function contentOf({ app }: Service, name: string | undefined, written: Written): WorkflowContent {
  const { yaml, workspace } = written;
  const param = yaml === undefined ? "definition" : "yaml";
  if ((yaml === undefined) === (written.definition === undefined)) {
    throw new Problem("invalid_request", "Exactly one of definition and yaml is needed.", "Give one.", {
      param,
    });
  }
  const bytes = Buffer.from(yaml ?? JSON.stringify(written.definition));
  if (bytes.length > LIMITS.storedWorkflowBytes) {
    const message = `The workflow is over ${formatBytes(LIMITS.storedWorkflowBytes)}.`;
    throw new Problem("too_large", message, "Pass data as inputs, and keep scripts in the workspace.");
  }
  refuseSecrets(app, param, written);
  const { definition, lines } = parseWritten(placeOfStored(name ?? UNNAMED), bytes, param);
  // An escape in the text may have hidden one.
  refuseSecrets(app, param, definition);
  if (name !== undefined && (definition.name ?? name) !== name) {
    const message = `The workflow calls itself ${definition.name}, and would be stored as ${name}.`;
    throw new Problem("invalid_request", message, "Use one name, or leave it out of the definition.", {
      param,
    });
  }
  return { definition, lines: yaml === undefined ? {} : lines, yaml, workspace };
}

export const UNNAMED = "(unnamed)";

/** JSON goes through the reader of files too, but has no lines that its author would know. */
function parseWritten(place: string, bytes: Buffer, param: "definition" | "yaml") {
  try {
    return parseWorkflow(place, bytes, true);
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    const message = param === "yaml" ? error.message : error.message.replaceAll(`${place}:1:`, `${place}:`);
    throw new Problem("invalid_request", message, "Correct the workflow and send it again.", { param });
  }
}
