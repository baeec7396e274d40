// Which triggers a server has, and which of them may start anything.

import { errorText } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import type { Secret } from "../../base/secret.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import type { Triggers } from "../../workflows/definition/types.ts";
import { TRIGGER_KINDS, type TriggerKind } from "../../workflows/triggers/event.ts";
import { requireAllowedSecrets } from "../access/tenant-rules.ts";
import type { Service } from "../service/service.ts";
import { startedIn } from "../service/workflow-files.ts";
import { type FoundWorkflow, findWorkflow, servedWorkflows } from "../service/workflows.ts";
import type { TriggerKey } from "./records.ts";

/** The `folder` of a stored workflow. */
export const STORED = "";

/** A workflow that has triggers, or that may have but cannot be read. */
export interface Source extends Omit<TriggerKey, "kind"> {
  on: Triggers | undefined;
  /** Why it triggers nothing. */
  obstacle: string | undefined;
}

export interface Trigger extends Source {
  kind: TriggerKind;
  on: Triggers;
}

/** Those of all tenants, of one, or its one of that name. It parses only what has changed. */
export async function listSources(service: Service, tenant?: string, name?: string): Promise<Source[]> {
  const folder = startedIn(service);
  return (await servedWorkflows(service, { tenant, name }))
    .filter(({ on, error }) => on || error)
    .map(({ tenant, name, source, on, error, standing }) => ({
      tenant,
      folder: source === "file" ? folder : STORED,
      workflow: name,
      on,
      obstacle: standing ? undefined : errorText(error ?? distrust(name)),
    }));
}

export async function findSource(
  service: Service,
  tenant: string,
  name: string,
): Promise<Source | undefined> {
  return (await listSources(service, tenant, name))[0];
}

export function triggersOf(source: Source): Trigger[] {
  const { on = {} } = source;
  return TRIGGER_KINDS.filter((kind) => on[kind]).map((kind) => ({ ...source, on, kind }));
}

/** Trust is judged again, on the very bytes that will run. */
export async function workflowOf(service: Service, trigger: Trigger): Promise<FoundWorkflow> {
  const found = await findWorkflow(service, trigger, trigger.workflow);
  if (!found.bundle.root.standing) throw distrust(trigger.workflow);
  return found;
}

function distrust(workflow: string): Problem {
  const message = `The file of ${workflow}, or of a workflow that it calls, is not trusted, or has changed since it was.`;
  return new Problem("refused", message, TRUST_REMEDY);
}

export async function secretOf(service: Service, trigger: Trigger): Promise<Secret> {
  const name = trigger.on.webhook?.secret ?? "";
  if (trigger.folder === STORED) await requireAllowedSecrets(service.app, trigger, [name]);
  return (await service.learnSecrets()).require(name);
}

export function auditSubject({ tenant, folder, workflow, kind }: Trigger) {
  return {
    tenant,
    project: folder === STORED ? undefined : folder,
    name: workflow,
    details: { trigger: kind },
  };
}
