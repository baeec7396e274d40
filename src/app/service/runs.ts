import { type Caller, requirePermission } from "../../access/roles.ts";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { LIMITS } from "../../base/limits.ts";
import { notFound, Problem } from "../../base/problem.ts";
import type { SessionSetup } from "../../sessions/turn-terms.ts";
import type { Store } from "../../store/store.ts";
import type { Bundle } from "../../workflows/definition/types.ts";
import {
  hasEnded,
  OPEN_STATUSES,
  type RunRecord,
  type RunTerms,
  readRun,
} from "../../workflows/embedded/records.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { loadPolicy } from "../policy/load.ts";
import { recoverProject } from "../review/recovery.ts";
import type { RunSetting } from "../workflows/context.ts";
import { createRun, type RunRequest } from "../workflows/create.ts";
import { findAgent } from "./agents.ts";
import type { Service } from "./service.ts";
import { type Draft, withDraft } from "./sessions.ts";
import { type FoundWorkflow, findWorkflow } from "./workflows.ts";
import { requireWorkspace } from "./workspaces.ts";

const RETRY_AFTER_SECONDS = 5;

/** All that a key which may run can choose. None of it defines a step, or lifts a rule. */
export interface RunChoices extends Partial<RunTerms["caps"]>, Pick<RunTerms, "on_ask"> {
  workspace?: string;
  metadata?: SessionSetup["metadata"];
}

export interface StartRequest extends RunChoices, Pick<RunRequest, "inputs" | "trigger" | "alongside"> {
  /** A name, never a definition. */
  workflow: string;
  /** What `findWorkflow` gave for that name, for a caller that has judged that very definition. */
  found?: FoundWorkflow;
}

/** Stores a queued run, for the supervisor to take up. Whatever refuses it leaves no run. */
export async function startRun(service: Service, caller: Caller, request: StartRequest): Promise<RunRecord> {
  requirePermission(caller, "run");
  service.runner.requireOpen();
  const found = request.found ?? (await findWorkflow(service, caller, request.workflow));
  const alongside = async (transaction: Store, id: string) => {
    await requireRoom(service, transaction, caller);
    await request.alongside?.(transaction, id);
  };
  const id = await withSetting(service, caller, found, request, async (setting, { id, setup }) => {
    const { inputs, trigger } = request;
    const session = await createRun(setting, {
      id,
      setup: JSON.stringify(setup),
      inputs,
      trigger,
      alongside,
    });
    await session.release();
    return id;
  });
  const run = await getRun(service, caller, id);
  service.supervisor.wake(id);
  return run;
}

/** Lends `use` the setting of a run that is not yet stored. Unless that stores it, nothing is left. */
export async function withSetting<T>(
  service: Service,
  caller: Caller,
  found: FoundWorkflow,
  choices: RunChoices,
  use: (setting: RunSetting, draft: Draft) => Promise<T>,
): Promise<T> {
  const { metadata, max_cost_usd, max_tokens, on_ask } = choices;
  const about = { ...placeOf(caller, found, choices), metadata, terms: { max_cost_usd, max_tokens, on_ask } };
  return withDraft(service, caller, about, async (draft) =>
    use(await settingOf(service, caller, draft, found.bundle), draft),
  );
}

/** The operator's file was trusted with its project's scripts, and with no others of the same names. */
function placeOf({ tenant }: Caller, { folder, workspace }: FoundWorkflow, choices: RunChoices) {
  if (tenant === LOCAL_TENANT) return { workspace: choices.workspace ?? workspace ?? "." };
  if (folder === undefined) return { workspace: choices.workspace ?? workspace };
  if (choices.workspace === undefined) return { folder };
  const message = "The workflow is a file of the operator's, and runs only in the project that it is in.";
  throw new Problem("invalid_request", message, "Leave workspace out.", { param: "workspace" });
}

async function settingOf(
  service: Service,
  caller: Caller,
  draft: Draft,
  bundle: Bundle,
): Promise<RunSetting> {
  const { max_cost_usd, max_tokens, on_ask } = draft.setup.terms;
  const caps = { max_cost_usd, max_tokens };
  await requireWorkspace(service, draft);
  const app = await service.appForTurn(caller, draft.project);
  const project = projectOfSession(app.host, draft);
  await recoverProject(app, project);
  await loadPolicy(app, project, { ...caps, askedBy: "request" });
  return {
    app,
    project,
    bundle,
    terms: { policy_files: [], caps, on_ask, actor: caller.actor },
    sandbox: true,
    findAgent: (name) => findAgent(service, caller, name),
  };
}

/** It counts the new run too. */
async function requireRoom({ settings }: Service, transaction: Store, { tenant }: Caller): Promise<void> {
  const counts = await transaction
    .selectFrom("sessions")
    .select(({ fn }) => ["status" as const, fn.countAll().as("runs")])
    .where("kind", "=", "workflow")
    .where("status", "in", OPEN_STATUSES)
    .where("tenant", "=", tenant)
    .groupBy("status")
    .execute();
  if (counts.reduce((sum, { runs }) => sum + Number(runs), 0) > LIMITS.projectOpenRuns) {
    const message = `${LIMITS.projectOpenRuns} of this project's runs have not ended.`;
    throw new Problem("conflict", message, "Answer or cancel those that wait.");
  }
  if (Number(counts.find(({ status }) => status === "queued")?.runs ?? 0) <= settings.max_queued_runs) return;
  throw new Problem(
    "queue_full",
    `${settings.max_queued_runs} of this project's runs are queued.`,
    "Try again shortly. The operator can raise max_runs or max_queued_runs.",
    { retryAfterSeconds: RETRY_AFTER_SECONDS },
  );
}

/** The one way from an id in a request to a run: by the whole id, and only within the caller's project. */
export async function getRun(
  { app, supervisor }: Service,
  { tenant }: Pick<Caller, "tenant">,
  id: string,
): Promise<RunRecord> {
  const run = await readRun(app.store, id);
  if (run?.tenant !== tenant) throw notFound("run", id);
  // A store that cannot be written has not been told.
  const setback = hasEnded(run) ? undefined : supervisor.setbackOf(id);
  return setback
    ? { ...run, stalled: JSON.stringify({ message: setback.message, remedy: setback.remedy }) }
    : run;
}
