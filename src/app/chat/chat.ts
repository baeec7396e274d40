import { basename } from "node:path";
import { DEFAULT_AGENT } from "../../agents/agent.ts";
import type { Prompt } from "../../approvals/asking.ts";
import { configStem } from "../../base/config/optional-file.ts";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { EventListener } from "../../events/event-log.ts";
import type { SessionEvent, Usage, WorkspaceMode } from "../../events/schema.ts";
import { NO_USAGE } from "../../events/usage.ts";
import type { AgentRuntime } from "../../policy/model-rules.ts";
import { findProject, type Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import type { StagedWork } from "../review/staged-work.ts";
import type { RunOptions } from "../turn/plan-run.ts";
import type { RunReport } from "../turn/run-job.ts";
import type { ConversationSummary } from "./conversations.ts";
import type { Offer } from "./offers.ts";
import type { Choice, Sitting } from "./sitting.ts";
import { Steering } from "./steering.ts";

export type ChatOptions = Omit<
  RunOptions,
  "prompt" | "signal" | "onEvent" | "promptPerson" | "apply" | "accept" | "record" | "opening" | "chat"
> & { continue?: boolean };

export interface TurnIo {
  signal: AbortSignal;
  onEvent: EventListener;
  promptPerson: Prompt;
}

export interface ChatState {
  model?: string;
  agent: string;
  runtime: string;
  mode: WorkspaceMode;
  sandboxed: boolean;
  contextUsed?: number;
  contextTokens?: number;
  /** Of the whole session, its children too. */
  usage: Usage;
  stagedFiles: number;
  /** The last turn waits or broke off, so an empty message carries it on. */
  canCarryOn: boolean;
}

/** All that a chat can do below the terminal. Opening a new one loads none of what a turn needs. */
export class Chat {
  readonly #steering = new Steering();
  #sitting: Sitting | undefined;
  #isPlanning: boolean;
  #isBusy = false;
  #index: { paths: Promise<string[]>; at: number } | undefined;

  private constructor(
    private readonly app: App,
    private readonly options: ChatOptions,
    readonly project: Project,
  ) {
    this.#isPlanning = options.mode === "read_only";
  }

  static async open(app: App, options: ChatOptions): Promise<Chat> {
    const chat = new Chat(app, options, findProject(app.host));
    const { agent, runtime, model, resume } = options;
    if (resume === undefined && !options.continue) return chat;
    const { latestConversation } = await import("./conversations.ts");
    const id = resume ?? (await latestConversation(app, chat.project)).id;
    await chat.#sit(id, { agent, runtime, model });
    if (options.mode) chat.setPlan(options.mode === "read_only");
    return chat;
  }

  get sessionId(): string | undefined {
    return this.#sitting?.id;
  }

  get state(): ChatState {
    const { agent = DEFAULT_AGENT, runtime = "native", model = this.app.config.model } = this.options;
    const name = typeof agent === "string" ? (configStem(basename(agent)) ?? agent) : agent.name;
    const blank = { agent: name, runtime, model, usage: NO_USAGE, stagedFiles: 0, canCarryOn: false };
    return { ...blank, mode: this.#mode, sandboxed: this.options.sandbox, ...this.#sitting?.state };
  }

  /** Learns the model's facts and loads what the first turn needs. */
  async warmUp(): Promise<void> {
    await (await this.#current()).warmUp();
  }

  async recentEvents(): Promise<SessionEvent[]> {
    const { recentEvents } = await import("./conversations.ts");
    return this.sessionId === undefined ? [] : recentEvents(this.app.store, this.sessionId);
  }

  /** A refusal before the turn throws, and changes nothing. */
  async send(prompt: string, io: TurnIo): Promise<RunReport> {
    if (!this.#isBusy && this.state.runtime === "native") this.#steering.open();
    return this.#alone((sitting) =>
      sitting.send(prompt, { ...io, mode: this.#mode }, this.#steering).finally(() => this.#steering.close()),
    );
  }

  /** Queues a message for the agent's next step. False if it must be sent as a turn of its own. */
  steer(text: string): boolean {
    return this.#steering.add(text);
  }

  /** What was queued, and not delivered by the time that the turn ended. */
  takeUnsent(): string[] {
    return this.#steering.takeAll();
  }

  compact(io: TurnIo, focus?: string): Promise<RunReport> {
    return this.#alone((sitting) => sitting.compact({ ...io, mode: this.#mode }, focus));
  }

  /** Takes back what the last turn that changed anything staged. */
  undoTurn(): Promise<{ paths: string[] } | undefined> {
    return this.withWork((work) => work.revertTurn());
  }

  withWork<T>(use: (work: StagedWork) => Promise<T>): Promise<T | undefined> {
    return this.#alone((sitting) => sitting.withWork(use));
  }

  discard(): Promise<string[]> {
    return this.#alone((sitting) => sitting.discard());
  }

  setModel(model: string): Promise<void> {
    return this.#alone((sitting) => sitting.setModel(model, this.#mode));
  }

  setAgent(nameOrPath: string): Promise<void> {
    return this.#alone((sitting) => sitting.setAgent(nameOrPath, this.#mode));
  }

  setRuntime(runtime: AgentRuntime): Promise<void> {
    return this.#alone((sitting) => sitting.setRuntime(runtime, this.#mode));
  }

  setPlan(on: boolean): void {
    this.#isPlanning = on;
  }

  async models(): Promise<Offer[]> {
    const { offerModels } = await import("./offers.ts");
    return offerModels(this.app, await (await this.#current()).policy(), this.state.model);
  }

  async agents(): Promise<Offer[]> {
    const { offerAgents } = await import("./offers.ts");
    return offerAgents(this.app, this.project);
  }

  async sessions(): Promise<ConversationSummary[]> {
    const { listConversations } = await import("./conversations.ts");
    return listConversations(this.app.store, this.project);
  }

  /** Another session brings its own agent, model and mode. A new one keeps those in use. */
  switchTo(id: string | undefined): Promise<void> {
    return this.#alone(async (sitting) => {
      if (id !== undefined && id === sitting.id) return;
      await this.#sit(id, id === undefined ? sitting.inUse : {});
      await sitting.close();
      // A session whose model is gone is still shown, and its next message says what is wrong.
      await this.warmUp().catch(() => {});
    });
  }

  /** The best completions of `@QUERY`. Folders end in a slash. */
  async paths(query: string): Promise<string[]> {
    const { bestPaths } = await import("./path-index.ts");
    const sitting = await this.#current();
    if (!this.#index || performance.now() - this.#index.at > LIMITS.completionSeconds * 1000) {
      // With a broken policy nothing is known to be allowed. Sending a message says why.
      this.#index = { paths: sitting.indexPaths().catch(() => []), at: performance.now() };
    }
    return bestPaths(await this.#index.paths, query);
  }

  async close(): Promise<void> {
    await this.#sitting?.close();
  }

  get #mode(): WorkspaceMode {
    if (this.#isPlanning) return "read_only";
    return this.options.mode === "in_place" ? "in_place" : "staged";
  }

  async #current(): Promise<Sitting> {
    const { Sitting } = await import("./sitting.ts");
    const { agent, runtime, model } = this.options;
    this.#sitting ??= new Sitting(this.app, this.project, this.options, { agent, runtime, model });
    return this.#sitting;
  }

  async #sit(id: string | undefined, choice: Choice): Promise<void> {
    const { Sitting } = await import("./sitting.ts");
    const sitting = new Sitting(this.app, this.project, this.options, choice);
    if (id !== undefined) this.#isPlanning = (await sitting.takeUp(id)).wasPlanning;
    this.#sitting = sitting;
  }

  async #alone<T>(use: (sitting: Sitting) => Promise<T>): Promise<T> {
    if (this.#isBusy)
      throw new PaddockError("usage", "The agent is still working.", "Wait for it, or interrupt it first.");
    this.#isBusy = true;
    try {
      return await use(await this.#current());
    } finally {
      this.#isBusy = false;
      this.#index = undefined;
    }
  }
}
