import { type Agent, loadAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Account } from "../../budget/account.ts";
import type { WorkspaceMode } from "../../events/schema.ts";
import { AGENT_RUNTIMES, type AgentRuntime } from "../../policy/model-rules.ts";
import type { ChatTurn } from "../../runtimes/native/chat-turn.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Extension } from "../../sessions/extension.ts";
import type { TerminalLoan } from "../../sessions/open-turn.ts";
import { runOf, type SessionRecord } from "../../sessions/records.ts";
import type { Project } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import { requireFit } from "../agents/fit.ts";
import { requireRuntime } from "../agents/runtime-rules.ts";
import type { App } from "../app.ts";
import { planExtensions } from "../extensions/plan.ts";
import { recoverStage } from "../review/staged-work.ts";
import { admitModel } from "./admit-model.ts";
import {
  type Caps,
  carriesOn,
  folderToResumeIn,
  type History,
  keepEarlierCaps,
  readHistory,
  requireEarlierFiles,
  requireEarlierVariables,
  requirePrompt,
} from "./history.ts";
import { openModel } from "./open-model.ts";
import { type Preparation, prepare, type TurnOptions } from "./preparation.ts";
import { recordingRefusal } from "./refusals.ts";
import { meteredModelOf, type Worker } from "./worker.ts";

export interface RunOptions extends TurnOptions {
  /** Empty to carry on a turn that was stopped. */
  prompt: string;
  /** A name or a path, or an agent that has been found already. */
  agent?: string | Agent;
  runtime?: AgentRuntime;
  model?: string;
  resume?: string;
  /** What this process has kept of that session. */
  remembered?: History;
  /** By default staged, or as it was in a turn that is carried on. */
  mode?: WorkspaceMode;
  apply: boolean;
  /** With `apply`: the governing files to apply too. */
  accept: readonly string[];
  record?: string;
  opening?: Opening;
  /** Set for a turn of a chat, where the person is present. */
  chat?: ChatTurn;
  /** The turn will never run, and its workspace may not have its files yet. */
  isRehearsal?: boolean;
  /** Caps beside the policy's that its calls, and its children's, will be under. */
  ceilings?: readonly Account[];
}

/** For a turn in the runtime's own terminal interface, which has no prompt. */
export interface Opening {
  /** After the agent file's `extra_args`. */
  args: readonly string[];
  loan: TerminalLoan;
}

export interface Job {
  options: RunOptions;
  agent: Agent;
  runtime: AgentRuntime;
  worker: Worker;
  mode: WorkspaceMode;
  history: History;
  prepared: Preparation;
  caps: Caps;
  extensions: Extension[];
  /** Another turn's, for Paddock's own loop to read files in. */
  sandbox?: Sandbox;
}

/** `planRun`, with any refusal put on the record. */
export function planJob(app: App, project: Project, record: SessionRecord | undefined, options: RunOptions) {
  const about = { project: project.root, tenant: project.tenant, session: record?.id };
  return recordingRefusal(app, about, () => planRun(app, project, record, options));
}

/** Settles all about a turn that can refuse it. The caller holds the session of `record`, if there is one. */
export async function planRun(
  app: App,
  project: Project,
  record: SessionRecord | undefined,
  options: RunOptions,
): Promise<Job> {
  if (record) requireOwnTurns(record);
  const history = await readHistory(app, record, options.remembered);
  const { conversation, lastTurn } = history;
  if (!options.opening) requirePrompt(history, options.prompt);
  else if (record && conversation.isWaiting) throw stillWaiting(record.id);
  const isCarriedOn = !options.opening && carriesOn(history, options.prompt);
  requireEarlierFiles(lastTurn, options);
  if (isCarriedOn) requireEarlierVariables(history, options.env);
  const named = options.agent ?? lastTurn?.agent_file;
  const agent = typeof named === "object" ? named : await loadAgent(app.host, project.root, named);
  const mode = modeOf(options, agent, isCarriedOn ? lastTurn?.workspace : undefined);
  const { runtime, model } = chooseWorker(options, agent, lastTurn, isCarriedOn);
  // Its questions, and their answers, mean nothing to another agent.
  if (record && conversation.isWaiting && runtime !== (lastTurn?.runtime ?? "native"))
    throw stillWaiting(record.id);
  requireFit(runtime, agent, options);
  if (mode === "in_place") await app.mirror?.workspaces.requireOutside(project);
  if (record) await settleEarlierWork(app, project, record.id, { ...options, mode });

  const policyFiles = [...(lastTurn?.policy_files ?? []), ...options.policyFiles];
  // The last turn's template stays, unless this turn names one, or names an agent that has its own.
  const namesOwnTemplate = options.agent && agent.definition.template;
  const template = options.template ?? (namesOwnTemplate ? undefined : lastTurn?.template);
  const prepared = await prepare(app, project, { ...options, policyFiles, template }, agent);
  if (record && lastTurn) prepared.cwd = folderToResumeIn(new Stage(project, record.id), lastTurn.cwd);
  const { caps, policy } = keepEarlierCaps(prepared.policy, lastTurn?.caps, options);
  if (options.opening) requireRuntime(policy, "open", agent, app.host.home);
  requireRuntime(policy, runtime, agent, app.host.home);
  const planned = { options, agent, runtime, mode, history, prepared: { ...prepared, policy }, caps };
  const job = { ...planned, worker: await admitWorker(app, project, planned, model) };
  if (options.ceilings) await requireHeldUnder(options.ceilings, app, job);
  return { ...job, extensions: await planExtensions({ ...job, app, project, planRun }) };
}

async function admitWorker(
  app: App,
  project: Project,
  { options, agent, runtime, mode, prepared }: Omit<Job, "worker" | "extensions">,
  model: string | undefined,
): Promise<Worker> {
  const { policy, backend, view } = prepared;
  if (runtime === "native")
    return { model: await admitModel(app, policy, model, () => openModel(app, model)) };
  const { admitExternal } = await import("../agents/admit-external.ts");
  const request = { runtime, agent, policy, model, mode, isInteractive: Boolean(options.opening) };
  return { external: await admitExternal(app, { ...request, projectRoot: project.root, backend, view }) };
}

async function requireHeldUnder(
  ceilings: readonly Account[],
  app: App,
  { worker, runtime, prepared: { policy } }: Omit<Job, "extensions">,
) {
  const model = meteredModelOf(worker);
  const [cap] = ceilings.flatMap(({ caps }) => caps);
  if (model) await admitModel(app, policy, model.name, async () => model, ceilings);
  else if (cap) {
    const message = `The runtime ${runtime} passes no model gateway, so ${cap.setting} (${cap.source}) cannot be held.`;
    throw new PaddockError("refused", message, "Use another runtime, or leave that ceiling out.");
  }
}

/** A turn there would escape the ceilings and the order of writers of its run, or the policy of its parent. */
function requireOwnTurns(record: SessionRecord): void {
  if (record.kind === "child") {
    const message = `Session ${record.id} is a child agent's, and takes no turn of its own.`;
    throw new PaddockError("usage", message, `Resume its parent, ${record.parent}.`);
  }
  const run = runOf(record);
  if (run === undefined) return;
  const message = `Session ${record.id} belongs to a workflow's run, and takes no turn of its own.`;
  throw new PaddockError("usage", message, `Carry the run on with \`paddock workflow resume ${run}\`.`);
}

function stillWaiting(sessionId: string): PaddockError {
  return new PaddockError(
    "usage",
    `Session ${sessionId} has a turn that stopped to wait for an approval.`,
    `Finish that turn first, with \`paddock run --resume ${sessionId}\`.`,
  );
}

/** The runtime and the model of a turn. With no model, it is the default. */
export function chooseWorker(
  options: Pick<RunOptions, "agent" | "runtime" | "model" | "askedBy">,
  agent: Agent,
  lastTurn: History["lastTurn"],
  isCarriedOn = false,
) {
  const last = AGENT_RUNTIMES.find((name) => name === lastTurn?.runtime);
  const earlier = options.agent === undefined ? last : undefined;
  const runtime: AgentRuntime = options.runtime ?? earlier ?? agent.definition.runtime ?? "native";
  // The last turn's model is not kept for another runtime, which may not be able to use it, nor for a new turn of
  // the API, whose session has a model in its own terms.
  const keepsModel = runtime === (lastTurn?.runtime ?? "native") && (!options.askedBy || isCarriedOn);
  const lastModel = keepsModel ? lastTurn?.model : undefined;
  const earlierModel = options.agent === undefined ? lastModel : undefined;
  const model = options.model ?? earlierModel ?? agent.definition.model ?? lastModel;
  return { runtime, model };
}

function modeOf(options: RunOptions, agent: Agent, carriedOn: WorkspaceMode | undefined): WorkspaceMode {
  const isReadOnlyAgent = agent.definition.mode === "read_only";
  const mode = isReadOnlyAgent ? "read_only" : (options.mode ?? carriedOn ?? "staged");
  if (!options.apply || mode === "staged") return mode;
  const cause = isReadOnlyAgent
    ? `The agent "${agent.name}" is read-only`
    : "The turn to carry on is not a staged one";
  throw new PaddockError("usage", `${cause}, so there is nothing to apply.`, "Leave out --apply.");
}

async function settleEarlierWork(
  app: App,
  project: Project,
  sessionId: string,
  { mode, apply }: RunOptions,
): Promise<void> {
  const { changes, passedOver } = (await recoverStage(app, project, sessionId)).read();
  if (changes.length === 0) return;
  if (mode === "in_place") {
    const message = `Session ${sessionId} has staged changes, which an in-place turn would not see.`;
    throw new PaddockError("usage", message, "Apply or discard them first, or resume without --in-place.");
  }
  if (apply && passedOver) {
    const message = `Session ${sessionId} still has hunks that you passed over, and --apply would write them.`;
    throw new PaddockError("usage", message, "Discard them first, or resume without --apply.");
  }
}
