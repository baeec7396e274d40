import { statSync } from "node:fs";
import { resolve } from "node:path";
import { ifReachable } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { Client } from "./client.ts";
import { badArgument, reported, requireNone } from "./error.ts";
import { Endpoint } from "./http/endpoint.ts";
import { HttpTransport } from "./http/transport.ts";
import { Agents } from "./resources/agents.ts";
import { Approvals } from "./resources/approvals.ts";
import { Frames } from "./resources/frames.ts";
import { Keys } from "./resources/keys.ts";
import { Project } from "./resources/project.ts";
import { Audit, UsageReports } from "./resources/reports.ts";
import { Runs } from "./resources/runs.ts";
import { Sandboxes } from "./resources/sandboxes.ts";
import { Sessions } from "./resources/sessions.ts";
import { Anchors, People } from "./resources/team.ts";
import { Triggers } from "./resources/triggers.ts";
import { Turns } from "./resources/turns.ts";
import { Workflows } from "./resources/workflows.ts";
import { Workspaces } from "./resources/workspaces.ts";
import type { Transport } from "./transport.ts";
import { type RunOptions, termsOf } from "./turn/options.ts";
import { begin, type Turn } from "./turn/turn.ts";

export interface OpenOptions {
  /** The folder of Paddock's files and state. By default, `PADDOCK_HOME` or `~/.paddock`. */
  home?: string;
  /** In place of `process.env`. It needs a `PATH`, and has the providers' keys. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Where relative paths start, and the default workspace. By default, the current folder. */
  cwd?: string;
  /** The hash that `paddock trust` prints. The files of the project at `cwd` must have it, and then have standing. */
  trust?: string;
  /** Is told what belongs to no turn. By default, `process.emitWarning`. */
  onWarning?(message: string): void;
}

export interface ConnectOptions {
  /** It may be a variable that is not set, for which `connect` throws. */
  apiKey: string | undefined;
  /** How often in a row a request or a stream is tried again. By default, 10. */
  maxRetries?: number;
}

/** Runs governed agents, in this process or on a server. */
export class Paddock {
  readonly sessions: Sessions;
  readonly sandboxes: Sandboxes;
  readonly turns: Turns;
  readonly approvals: Approvals;
  readonly frames: Frames;
  readonly agents: Agents;
  readonly workflows: Workflows;
  readonly runs: Runs;
  readonly workspaces: Workspaces;
  readonly triggers: Triggers;
  readonly project: Project;
  readonly usage: UsageReports;
  readonly audit: Audit;
  readonly keys: Keys;
  readonly people: People;
  readonly anchors: Anchors;
  readonly #client: Client;
  readonly #defaultWorkspace: string | undefined;

  /** Runs agents in this process, with the user's own config and policy. A workspace is a path. */
  static async open(options: OpenOptions = {}): Promise<Paddock> {
    const { home, env = process.env, cwd = ".", trust, onWarning = emitWarning, ...unknown } = options;
    requireNone(unknown);
    if (!ifReachable(() => statSync(cwd))?.isDirectory()) {
      throw badArgument("cwd", `${cwd} is not a folder.`, "Give the project's folder.");
    }
    const { openLocal } = await import("./local.ts");
    const ownEnv = { ...env, PADDOCK_HOME: home ?? env.PADDOCK_HOME };
    const transport = await openLocal({
      env: ownEnv,
      cwd: resolve(cwd),
      trust,
      warn: onWarning,
      errorOf: reported,
    });
    return new Paddock(transport, ".");
  }

  /** Runs agents on a `paddock serve`. A workspace is a name. Nothing is sent before the first call. */
  static connect(url: string | URL, options: ConnectOptions): Paddock {
    const { apiKey, maxRetries = LIMITS.sdkRetries, ...unknown } = options ?? {};
    requireNone(unknown);
    if (!Number.isSafeInteger(maxRetries) || maxRetries < 0) {
      throw badArgument("maxRetries", "maxRetries must be a whole number.", "Use 0 for no retries.");
    }
    return new Paddock(new HttpTransport(new Endpoint(url, apiKey), maxRetries), undefined);
  }

  private constructor(transport: Transport, defaultWorkspace: string | undefined) {
    const client = new Client(transport);
    this.#client = client;
    this.#defaultWorkspace = defaultWorkspace;
    this.sessions = new Sessions(client, defaultWorkspace);
    this.sandboxes = new Sandboxes(client);
    this.turns = new Turns(client);
    this.approvals = new Approvals(client);
    this.frames = new Frames(client);
    this.agents = new Agents(client, defaultWorkspace);
    this.workflows = new Workflows(client);
    this.runs = new Runs(client);
    this.workspaces = new Workspaces(client);
    this.triggers = new Triggers(client);
    this.project = new Project(client, defaultWorkspace);
    this.usage = new UsageReports(client);
    this.audit = new Audit(client);
    this.keys = new Keys(client);
    this.people = new People(client);
    this.anchors = new Anchors(client);
  }

  /** Starts a turn in a new session, and resolves once it is accepted. If it is refused, nothing is made. */
  async run(prompt: string, options: RunOptions = {}): Promise<Turn> {
    const { signal, workspace = this.#defaultWorkspace } = options;
    const input = { body: { ...termsOf(options), workspace, prompt }, isRepeatable: true, signal };
    return begin(this.#client, this.#client.call("run", input), options);
  }

  /**
   * Waits for the turns and runs that it follows, and then lets the process exit. With `wait: false`, turns in this
   * process are interrupted, and those on a server go on without it. Runs still at work in this process are paused.
   */
  close({ wait = true }: { wait?: boolean } = {}): Promise<void> {
    return this.#client.close(wait);
  }
}

function emitWarning(message: string): void {
  process.emitWarning(message, "PaddockWarning");
}
