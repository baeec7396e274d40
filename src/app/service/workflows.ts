import { setImmediate as nextTurn } from "node:timers/promises";
import type { Caller } from "../../access/roles.ts";
import { DEFAULT_TENANT, LOCAL_TENANT } from "../../access/tenants.ts";
import { isConfigPath } from "../../base/config/optional-file.ts";
import { explain, type PaddockError } from "../../base/errors.ts";
import { notFound } from "../../base/problem.ts";
import type { RevisionKey } from "../../store/revisions.ts";
import { bundleOf } from "../../workflows/definition/load.ts";
import {
  storedWorkflow,
  type WorkflowContent,
  workflowRevisions,
} from "../../workflows/definition/revisions.ts";
import type { Bundle, Triggers } from "../../workflows/definition/types.ts";
import type { Service } from "./service.ts";
import { fileBundle, startedIn, versionOfFiles, workflowFiles } from "./workflow-files.ts";
import { requireAllowedBundle } from "./workflow-limits.ts";

type Within = Pick<Caller, "tenant">;

export interface FoundWorkflow {
  bundle: Bundle;
  /** The name of the workspace that a stored one has for its runs. */
  workspace?: string;
  /** The project that one of the operator's files is in, and runs in. */
  folder?: string;
}

/** The operator's files come first, so that no key can replace one. Only the SDK's own process may give a path. */
export async function findWorkflow(service: Service, within: Within, name: string): Promise<FoundWorkflow> {
  const { tenant } = within;
  const file =
    tenant === LOCAL_TENANT && isConfigPath(name) ? name : workflowFiles(service, tenant).get(name);
  if (file) return { bundle: await fileBundle(service, file), folder: startedIn(service) };
  const content = (await workflowRevisions.latest(service.app.store, { tenant, name }))?.content;
  if (!content) throw notFound("workflow", name);
  return { bundle: await storedBundle(service, within, name, content), workspace: content.workspace };
}

/** It can call only stored ones. A file's secrets were granted for its own steps, in its own project. */
export async function storedBundle(service: Service, within: Within, name: string, content: WorkflowContent) {
  const bundle = await bundleOf(storedWorkflow(name, content), async (child) => {
    const latest = await workflowRevisions.latest(service.app.store, { tenant: within.tenant, name: child });
    return latest?.content && storedWorkflow(child, latest.content);
  });
  await requireAllowedBundle(service, within, bundle);
  return bundle;
}

/** One of a server's workflows. `findWorkflow` gives its bundle and workspace, and `startRun` runs it. */
export interface ServedWorkflow {
  tenant: string;
  name: string;
  source: "stored" | "file";
  /** Without it, its triggers must not run. */
  standing: boolean;
  on: Triggers | undefined;
  /** Why its file cannot be loaded. */
  error?: PaddockError;
}

/** What was last read. A removal has no workflow. */
interface Known {
  stored: Map<string, { revision: number; workflow: ServedWorkflow | undefined }>;
  files?: { version: string; workflows: ServedWorkflow[] };
}

const knownTo = new WeakMap<Service, Known>();

/** Those that this server has, or only some. It reads only what has changed, and the rest are the very same objects. */
export async function servedWorkflows(
  service: Service,
  only: Partial<RevisionKey>,
): Promise<ServedWorkflow[]> {
  const known: Known = knownTo.get(service) ?? { stored: new Map() };
  knownTo.set(service, known);
  const hasFiles = (only.tenant ?? DEFAULT_TENANT) === DEFAULT_TENANT;
  const allFiles = hasFiles ? await servedFiles(service, known).catch(unreadableFolder) : [];
  const files = allFiles.filter(({ name }) => name === (only.name ?? name));
  const isHidden = (stored: ServedWorkflow) =>
    files.some(({ tenant, name }) => tenant === stored.tenant && name === stored.name);
  return [...files, ...(await servedStored(service, known, only)).filter((stored) => !isHidden(stored))];
}

async function servedStored({ app: { store } }: Service, known: Known, only: Partial<RevisionKey>) {
  let heads = workflowRevisions.heads(store).where("tenant", "!=", LOCAL_TENANT);
  if (only.tenant !== undefined) heads = heads.where("tenant", "=", only.tenant);
  if (only.name !== undefined) heads = heads.where("name", "=", only.name);
  const workflows: ServedWorkflow[] = [];
  for (const { tenant, name, revision } of await heads.execute()) {
    const key = `${tenant} ${name}`;
    if (known.stored.get(key)?.revision !== revision) {
      const content = (await workflowRevisions.latest(store, { tenant, name }))?.content;
      const about = { tenant, name, source: "stored", standing: true } as const;
      known.stored.set(key, { revision, workflow: content && { ...about, on: content.definition.on } });
      await nextTurn();
    }
    const workflow = known.stored.get(key)?.workflow;
    if (workflow) workflows.push(workflow);
  }
  return workflows;
}

async function servedFiles(service: Service, known: Known): Promise<ServedWorkflow[]> {
  const files = workflowFiles(service, DEFAULT_TENANT);
  const version = versionOfFiles(service, files.values());
  if (known.files?.version === version) return known.files.workflows;
  const workflows: ServedWorkflow[] = [];
  for (const [name, file] of files) {
    const read = await fileBundle(service, file).then(
      ({ root }) => ({ standing: root.standing, on: root.definition.on }),
      (error) => ({ standing: false, on: undefined, error: explain(error) }),
    );
    workflows.push({ tenant: DEFAULT_TENANT, name, source: "file", ...read });
  }
  known.files = { version, workflows };
  return workflows;
}

/** It stands for the files, so that the stored workflows are still served. */
function unreadableFolder(error: unknown): ServedWorkflow[] {
  return [
    {
      tenant: DEFAULT_TENANT,
      name: "*",
      source: "file",
      standing: false,
      on: undefined,
      error: explain(error),
    },
  ];
}
