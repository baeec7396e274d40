import { type Agent, loadAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { sessionUsage } from "../../budget/report.ts";
import type { SessionEvent, WorkspaceMode } from "../../events/schema.ts";
import { addUsage, NO_USAGE } from "../../events/usage.ts";
import type { AgentRuntime } from "../../policy/model-rules.ts";
import type { Policy } from "../../policy/policy.ts";
import { findSession, type SessionRecord } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import type { Project } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { discardWork, holding, withStagedWork } from "../review/choose-work.ts";
import { recoverProject } from "../review/recovery.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { Pool } from "../service/pool.ts";
import { type History, needsPrompt, readHistory } from "../turn/history.ts";
import { chooseWorker, type Job, planJob, type RunOptions } from "../turn/plan-run.ts";
import { type RunReport, runJob } from "../turn/run-job.ts";
import { type Cast, castOf, foresee } from "./cast.ts";
import type { ChatOptions, ChatState, TurnIo } from "./chat.ts";
import { findConversation } from "./conversations.ts";
import { compactionJob, messageJob } from "./jobs.ts";
import { indexPaths } from "./path-index.ts";
import type { Steering } from "./steering.ts";

/** What the person has named. The rest is as in the last turn, or as the agent has it. */
export type Choice = Pick<RunOptions, "agent" | "runtime" | "model">;

type TurnTerms = Pick<RunOptions, "prompt" | "mode" | "chat" | "frames"> & Partial<TurnIo> & Choice;

/** For a plan that is made only to be judged, or that sends no message. A plan must have a prompt. */
const STAND_IN = "…";

/** A chat's time with one session, which it holds only during a turn or a command. */
export class Sitting {
  id: string | undefined;
  #history: History | undefined;
  #cast: Cast | undefined;
  #usage = NO_USAGE;
  #stagedFiles = 0;
  readonly #pool: Pool;

  constructor(
    private readonly app: App,
    private readonly project: Project,
    private readonly options: ChatOptions,
    private choice: Choice,
  ) {
    this.#pool = new Pool(app, { warm_sandboxes: 1, warm_seconds: Number.POSITIVE_INFINITY });
  }

  get state(): Partial<ChatState> {
    const history = this.#history;
    const cast = this.#cast;
    return {
      ...(cast && { agent: cast.agent.name, runtime: cast.runtime, model: cast.model }),
      ...(cast?.agent.definition.mode === "read_only" && { mode: "read_only" }),
      contextTokens: cast?.contextTokens,
      contextUsed: history?.conversation.tokens,
      usage: this.#usage,
      stagedFiles: this.#stagedFiles,
      canCarryOn: history !== undefined && !needsPrompt(history),
    };
  }

  /** What a new session must be told, to go on as this one does. */
  get inUse(): Choice {
    const { agent = this.#cast?.agent.file, model = this.#cast?.model } = this.choice;
    return { agent, model, runtime: this.#cast?.runtime ?? this.choice.runtime };
  }

  async takeUp(id: string): Promise<{ wasPlanning: boolean }> {
    const record = await findConversation(this.app.store, this.project, id);
    this.#history = await readHistory(this.app, record);
    this.id = record.id;
    await this.#refresh();
    const { lastTurn } = this.#history;
    // An agent file that is gone is reported by the next message, and another can be chosen meanwhile.
    const last = await this.#agent(lastTurn?.agent_file).catch(() => undefined);
    const agent = await this.#agent().catch(() => undefined);
    if (agent) this.#cast = { agent, ...chooseWorker(this.choice, agent, lastTurn) };
    return { wasPlanning: lastTurn?.workspace === "read_only" && last?.definition.mode !== "read_only" };
  }

  async warmUp(): Promise<void> {
    const before = this.#cast;
    const agent = await this.#agent();
    const chosen = { agent, ...chooseWorker(this.choice, agent, this.#history?.lastTurn) };
    // A turn or a switch that has come meanwhile knows better.
    if (this.#cast !== before) return;
    this.#cast = chosen;
    const cast = await foresee(this.app, await this.policy(), chosen);
    if (this.#cast === chosen) this.#cast = cast;
    await this.#pool.adoptAbandoned();
  }

  send(prompt: string, terms: TurnIo & { mode: WorkspaceMode }, steering: Steering): Promise<RunReport> {
    return this.#turn({ ...terms, prompt }, (job) => messageJob(this.app, job, steering));
  }

  compact(terms: TurnIo & { mode: WorkspaceMode }, focus: string | undefined): Promise<RunReport> {
    return this.#turn({ ...terms, prompt: STAND_IN }, (job) => compactionJob(this.app, job, focus));
  }

  async withWork<T>(use: (work: StagedWork) => Promise<T>): Promise<T | undefined> {
    if (this.id === undefined) return undefined;
    return withStagedWork(this.app, this.id, "changes", use).finally(() => this.#refresh());
  }

  async discard(): Promise<string[]> {
    if (this.id === undefined) return [];
    await this.#pool.evict(this.id);
    const outcome = await discardWork(this.app, this.id).finally(() => this.#refresh());
    return outcome?.discarded ?? [];
  }

  setModel(model: string, mode: WorkspaceMode): Promise<void> {
    return this.#choose({ ...this.choice, model }, mode);
  }

  /** What the agent's file names takes the place of what the person had. */
  async setAgent(agent: string, mode: WorkspaceMode): Promise<void> {
    const { definition } = await this.#agent(agent);
    const runtime = definition.runtime ? undefined : this.choice.runtime;
    const staysOn = (definition.runtime ?? runtime ?? "native") === (this.#cast?.runtime ?? "native");
    const model = staysOn && !definition.model ? this.choice.model : undefined;
    await this.#choose({ agent, runtime, model }, mode);
  }

  /** The model stays if that runtime can use it. */
  async setRuntime(runtime: AgentRuntime, mode: WorkspaceMode): Promise<void> {
    const { model } = this.inUse;
    await this.#choose({ ...this.choice, runtime, model }, mode).catch((error) => {
      if (model === undefined || !(error instanceof PaddockError) || error.kind !== "usage") throw error;
      return this.#choose({ ...this.choice, runtime, model: undefined }, mode);
    });
  }

  async policy(): Promise<Policy> {
    const policyFiles = [...(this.#history?.lastTurn?.policy_files ?? []), ...this.options.policyFiles];
    const options = { ...this.options, policyFiles };
    return (await loadPolicy(this.app, this.project, options, await this.#agent())).policy;
  }

  async indexPaths(): Promise<string[]> {
    const { app, project } = this;
    const cwd = this.#history?.lastTurn?.cwd ?? app.host.cwd;
    return indexPaths({ host: app.host, project, policy: await this.policy(), cwd, staged: this.#staged() });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #agent(named = this.choice.agent ?? this.#history?.lastTurn?.agent_file): Promise<Agent> {
    return typeof named === "object" ? named : loadAgent(this.app.host, this.project.root, named);
  }

  /** It is judged as the next turn would be. */
  async #choose(choice: Choice, mode: WorkspaceMode): Promise<void> {
    const { agent, runtime, model } = choice;
    this.#cast = await this.#planned({ agent, runtime, model, mode, prompt: STAND_IN }, castOf);
    this.choice = choice;
  }

  #turn(terms: TurnTerms, complete: (job: Job) => Promise<Job>): Promise<RunReport> {
    return this.#planned({ ...this.choice, ...terms, chat: {}, frames: true }, async (planned, held) => {
      const job = await complete(planned);
      this.#cast = await castOf(planned);
      await held?.setStatus("running");
      const about = { project: this.project.root, kind: "agent", title: terms.prompt } as const;
      const session = held ?? (await Session.create(this.app, about));
      try {
        return await this.#run(session, job);
      } finally {
        if (!held) await session.release();
        await this.#refresh();
      }
    });
  }

  async #run(session: Session, job: Job): Promise<RunReport> {
    this.id = session.id;
    this.#history = job.history;
    session.log.subscribe((event) => this.#count(event));
    // Nothing may outlive a turn that works on the real files.
    if (job.mode === "in_place") await this.#pool.evict(session.id);
    const report = await (job.mode === "in_place"
      ? runJob(this.app, session, job, {})
      : this.#pool.lend(session, job, (berth) => runJob(this.app, session, job, { berth })));
    // The history would be ahead of a log that could not be stored.
    if (session.log.hasQueued && this.app.transcripts) this.#history = undefined;
    return report;
  }

  async #planned<T>(terms: TurnTerms, use: (job: Job, held?: Session) => Promise<T>): Promise<T> {
    const { app, project, id } = this;
    const plan = (record?: SessionRecord) =>
      planJob(app, project, record, {
        ...this.options,
        signal: new AbortController().signal,
        onEvent() {},
        apply: false,
        accept: [],
        ...terms,
        resume: id,
        remembered: this.#history,
      });
    await recoverProject(app, project);
    if (id === undefined) return use(await plan());
    return holding(app, id, async (held) => use(await plan(await findSession(app.store, id)), held));
  }

  #count(event: SessionEvent): void {
    if ((event.type === "model_result" || event.type === "child_finished") && event.usage)
      this.#usage = addUsage(this.#usage, event.usage);
    if (event.type === "staged") this.#stagedFiles = event.files.length;
  }

  #staged() {
    return this.id === undefined ? [] : new Stage(this.project, this.id).read().changes;
  }

  async #refresh(): Promise<void> {
    if (this.id === undefined) return;
    this.#usage = await sessionUsage(this.app.store, this.id);
    this.#stagedFiles = this.#staged().length;
  }
}
