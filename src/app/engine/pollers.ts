import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import { errorMessage, type PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import type { App } from "../app.ts";
import { BEATS_PER_TIMEOUT } from "./activity.ts";
import type { Temporal } from "./temporal.ts";

/** Written by scripts/workflow-bundle.mjs. */
export const WORKFLOW_BUNDLE = { codePath: join(__dirname, "temporal-workflows.js") };

/** Paddock ends its own activities. The SDK's grace is a timer, and this is nearly the longest. */
const GRACE = "24 days";

/**
 * When it cuts a workflow short, Node aborts the whole process, and a wide fan-out on a busy machine can take that
 * long. The interpreter bounds its own work. The SDK reads this option, but has it only in the type of a worker's
 * compiled options.
 */
export const NO_DEADLOCK_DETECTOR = { isolateExecutionTimeout: GRACE } satisfies Partial<Worker["options"]>;

const FAREWELL_MS = 2000;

export interface Poller {
  /** Takes no more tasks. Resolves when those under way have ended. */
  stop(): Promise<void>;
}

/** This process's workers, in the SDK's sense: one for each task queue that it polls. */
export class Pollers {
  /** Nobody else ever polls it, not even this machine's next process. */
  readonly ownQueue: string;
  /** Resolves if one stops for good, as when its namespace is removed. An outage is only waited out. */
  readonly failed: Promise<PaddockError>;
  #onFailure = (_error: PaddockError) => {};
  readonly #all: Poller[] = [];

  private constructor(
    private readonly temporal: Temporal,
    private readonly connection: NativeConnection,
  ) {
    this.ownQueue = `${temporal.queue}@${hostname()}-${newId(8)}`;
    this.failed = new Promise((resolve) => {
      this.#onFailure = resolve;
    });
  }

  static async connect(app: App, temporal: Temporal): Promise<Pollers> {
    installRuntime(app);
    const connection = await NativeConnection.connect(temporal.access).catch((error) => {
      throw temporal.explain(error);
    });
    return new Pollers(temporal, connection);
  }

  async start(options: WorkerOptions): Promise<Poller> {
    const { settings, placement } = this.temporal;
    const worker = await Worker.create({
      connection: this.connection,
      namespace: settings.temporal_namespace,
      identity: this.ownQueue,
      debugMode: false,
      ...NO_DEADLOCK_DETECTOR,
      shutdownGraceTime: GRACE,
      maxHeartbeatThrottleInterval: Math.ceil(placement.silenceMs / BEATS_PER_TIMEOUT),
      ...options,
    });
    const running = worker.run().catch((error) => this.#onFailure(this.temporal.explain(error)));
    const stop = () => {
      if (worker.getState() === "RUNNING") worker.shutdown();
      return running;
    };
    this.#all.push({ stop });
    return { stop };
  }

  /** Polls until `lastWork` is over. It waits only briefly for a Temporal that is away, whose time-outs say as much. */
  async close(lastWork?: Promise<unknown>): Promise<void> {
    const briefly = (work: unknown) => Promise.race([work, sleep(FAREWELL_MS, undefined, { ref: false })]);
    await briefly(lastWork);
    const stopping = Promise.all(this.#all.map((poller) => poller.stop()));
    await briefly(stopping.then(() => this.connection.close()));
  }
}

/** Left alone, the SDK would take the process's signals and write to its stderr. */
function installRuntime({ warn }: App): void {
  let last = "";
  const logger = new DefaultLogger("ERROR", ({ message, meta }) => {
    const line = `Temporal's SDK: ${message}${meta?.error ? `: ${errorMessage(meta.error)}` : ""}`;
    if (line !== last) warn(line);
    last = line;
  });
  const logging = { filter: { core: "ERROR", other: "ERROR" }, forward: {} } as const;
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging } });
  } catch (error) {
    // A process has one, and a program that embeds Paddock may have made it.
    if ((error as Error).name !== "IllegalStateError") throw error;
  }
}
