import { errorText } from "../../base/errors.ts";
import { Serial } from "../../base/serial.ts";
import { FairQueue } from "../../sessions/fair-queue.ts";
import { Feed } from "../../sessions/feed.ts";
import { rootOf } from "../../store/project-names.ts";
import { isShared } from "../../store/shared.ts";
import { SharedSerial } from "../../store/shared-serial.ts";
import { VaultContents } from "../../vault/contents.ts";
import type { App } from "../app.ts";
import { configReader, loadConfig } from "../config.ts";
import type { Config } from "../config-schema.ts";
import type { Temporal } from "../engine/temporal.ts";
import { configuredKeys, learnSecrets } from "../secrets/known-secrets.ts";
import { Pool } from "./pool.ts";
import { Readiness } from "./readiness.ts";
import { Runner } from "./runner.ts";
import type { Settings } from "./settings.ts";
import { Supervisor } from "./supervisor.ts";

/** With Temporal, a server takes requests and a worker does the work. A library always does both. */
export type Role = "server" | "worker" | "library";

/** What the server and `Paddock.open()` both are: one process that runs the turns of many sessions. */
export class Service {
  readonly feed: Feed;
  readonly queue: FairQueue;
  readonly pool: Pool;
  readonly supervisor: Supervisor;
  readonly readiness = new Readiness();
  readonly runner = new Runner(this);
  /** Keyed by a session's id, for whatever reads its state and then changes it. */
  readonly serial: Pick<SharedSerial, "run">;
  /** Each is called when the last turn has ended. */
  readonly closers: Array<(deadline: AbortSignal) => Promise<void>> = [];
  readonly #closing = new AbortController();
  /** For a long chore to stop at. */
  readonly closing = this.#closing.signal;
  /**
   * The `created_at` of the latest sessions to be removed, by tenant and id. A client that deletes as it pages names
   * such a session as its cursor.
   */
  readonly justRemoved = new Map<string, string>();
  readonly #chores: NodeJS.Timeout[] = [];
  readonly #busyChores = new Set<Promise<unknown>>();
  readonly #readConfig: () => Promise<Config>;
  /** What the redactor was last taught from. */
  #learnt: { vault: VaultContents; variables?: string };

  constructor(
    readonly app: App,
    readonly settings: Settings,
    readonly role: Role,
    /** Only a server or a worker has it. */
    readonly temporal?: Temporal,
  ) {
    this.#readConfig = configReader(app.host);
    this.#learnt = { vault: app.vault };
    this.feed = new Feed(app.store, app.transcripts);
    this.pool = new Pool(app, settings);
    this.supervisor = new Supervisor(this);
    // What comes to a worker has been accepted already.
    const waitingPerTenant = role === "worker" ? Number.POSITIVE_INFINITY : settings.max_queued;
    this.queue = new FairQueue({ slots: settings.max_turns, waitingPerTenant });
    this.serial = temporal || isShared(app.store) ? new SharedSerial(app.store) : new Serial();
  }

  /** The app as a caller acts in it, so that the audit trail names the key. */
  appFor({ actor }: Pick<App, "actor">): App {
    return { ...this.app, actor };
  }

  /** Teaches the app's redactor today's secrets. A config that is broken just now fails only what needs it. */
  async learnSecrets(): Promise<VaultContents> {
    return this.#learn(await this.#readConfig().catch(() => this.app.config));
  }

  async #learn(config: Config): Promise<VaultContents> {
    const { host, store } = this.app;
    const vault = await VaultContents.read(store, host, this.#learnt.vault);
    const variables = String(configuredKeys(config, "api_key_env"));
    if (vault !== this.#learnt.vault || variables !== this.#learnt.variables)
      learnSecrets(host, config, vault);
    this.#learnt = { vault, variables };
    return vault;
  }

  /** With today's config, and the vault as `learnSecrets` last read it. */
  async currentApp(): Promise<App> {
    return { ...this.app, config: await this.#readConfig(), vault: this.#learnt.vault };
  }

  /** With today's config and vault, and a redactor of its own, so that one turn's secrets touch no other. */
  async appForTurn(caller: Pick<App, "actor">, project: string): Promise<App> {
    const { host } = this.app;
    const cwd = rootOf(host, project);
    const config = await loadConfig(host);
    const vault = await this.#learn(config);
    const redactor = this.app.redactor.fork();
    const warn = (message: string) => this.app.warn(redactor.text(message));
    return { ...this.appFor(caller), host: { ...host, cwd }, config, vault, redactor, warn };
  }

  /** Repeats a chore until the service closes, never two at once. A failure is told once, until it changes. */
  every(intervalMs: number, chore: () => Promise<unknown>): void {
    let isBusy = false;
    let lastFailure = "";
    const attempt = async () => {
      isBusy = true;
      try {
        await chore();
        lastFailure = "";
      } catch (thrown) {
        const failure = errorText(thrown);
        if (failure !== lastFailure) this.app.warn(failure);
        lastFailure = failure;
      }
      isBusy = false;
    };
    const timer = setInterval(() => {
      if (isBusy) return;
      const busy = attempt().finally(() => this.#busyChores.delete(busy));
      this.#busyChores.add(busy);
    }, intervalMs);
    this.#chores.push(timer.unref());
  }

  /** Takes no more turns, and lets those that it has go on until `deadline`. The store stays open. */
  async close(deadline: AbortSignal): Promise<void> {
    this.#closing.abort();
    for (const timer of this.#chores) clearInterval(timer);
    await Promise.all([this.runner.drain(deadline), this.supervisor.drain(deadline)]);
    await Promise.all(this.#busyChores);
    await this.pool.close();
    await Promise.all(this.closers.map((close) => close(deadline)));
    await this.temporal?.close();
  }
}
