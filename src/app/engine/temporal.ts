import { Client, Connection, isGrpcServiceError } from "@temporalio/client";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import type { App } from "../app.ts";
import type { Settings } from "../service/settings.ts";
import { accessOf } from "./access.ts";
import type { Placement } from "./workflows/placement.ts";

/** gRPC's codes. */
const [NOT_FOUND, PERMISSION_DENIED, UNAUTHENTICATED] = [5, 7, 16];

const CHANNEL = {
  // The workers' connection takes no proxy from the environment either.
  "grpc.enable_http_proxy": 0,
  "grpc.max_reconnect_backoff_ms": 2000,
};

/** A client of the installation's namespace. Its history is no place for values: send ids, and read the store. */
export class Temporal {
  readonly client: Client;
  /** The shared task queue, which every worker takes workflows from. */
  readonly queue: string;
  /** For a workflow that has not been on any worker yet. */
  readonly placement: Placement;

  private constructor(
    readonly settings: Settings,
    readonly access: ReturnType<typeof accessOf>,
    private readonly connection: Connection,
  ) {
    this.client = new Client({ connection, namespace: settings.temporal_namespace });
    this.queue = settings.temporal_task_queue;
    this.placement = { silenceMs: Math.ceil(settings.worker_timeout_seconds * 1000) };
  }

  static async connect({ host }: App, settings: Settings): Promise<Temporal> {
    const access = accessOf(host, settings);
    const temporal = new Temporal(settings, access, Connection.lazy({ ...access, channelArgs: CHANNEL }));
    try {
      await temporal.check();
      return temporal;
    } catch (error) {
      await temporal.close();
      throw error;
    }
  }

  /** A workflow's id, such as `paddock/run/ID`. */
  idOf(kind: string, id: string): string {
    return `${this.queue}/${kind}/${id}`;
  }

  /** For starting a workflow on the shared queue. To start it twice does no harm. */
  startOptions(kind: string, id: string, tenant: string | null) {
    return {
      workflowId: this.idOf(kind, id),
      workflowIdConflictPolicy: "USE_EXISTING" as const,
      taskQueue: this.queue,
      // Where Temporal has fairness switched on, projects take turns. It need not learn their names.
      priority: { fairnessKey: tenant === null ? undefined : sha256(tenant) },
    };
  }

  /** Gives up on a call that Temporal does not answer soon, and names Temporal in any failure. */
  async ask<T>(call: (client: Client) => Promise<T>): Promise<T> {
    const deadline = Date.now() + LIMITS.engineCallSeconds * 1000;
    try {
      return await this.connection.withDeadline(deadline, () => call(this.client));
    } catch (error) {
      throw this.explain(error);
    }
  }

  async check(): Promise<void> {
    const namespace = this.settings.temporal_namespace;
    await this.ask((client) => client.workflowService.describeNamespace({ namespace }));
  }

  explain(cause: unknown): PaddockError {
    const { temporal_address, temporal_namespace } = this.settings;
    const fault = [cause, (cause as Error | undefined)?.cause].find(isGrpcServiceError);
    const detail = (fault?.details || errorMessage(cause)).replace(/[.\s]+$/, "");
    const failure = (what: string, remedy: string) =>
      new PaddockError("failed", `Temporal at ${temporal_address} ${what}: ${detail}.`, remedy, { cause });
    if (fault?.code === NOT_FOUND)
      return failure(
        "lacks something",
        `Create the namespace ${temporal_namespace}, or set temporal_namespace.`,
      );
    if (fault?.code === PERMISSION_DENIED || fault?.code === UNAUTHENTICATED)
      return failure("refuses Paddock", "Check PADDOCK_TEMPORAL_API_KEY, or the client's certificate.");
    return failure("cannot be reached", "Check that it runs, and temporal_address and temporal_tls.");
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}
