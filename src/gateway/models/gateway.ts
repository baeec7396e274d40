import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { explain, type PaddockError } from "../../base/errors.ts";
import { Secret } from "../../base/secret.ts";
import type { EventLog } from "../../events/event-log.ts";
import type { Gate } from "../../gate/gate.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import type { Policy } from "../../policy/policy.ts";
import { Course } from "./course.ts";
import type { GatewayServer } from "./server.ts";

export interface GatewayParts {
  gate: Gate;
  log: EventLog;
  policy: Policy;
  signal: AbortSignal;
  /** The turn's model. */
  endpoint: Endpoint;
  /** Another model, by `PROVIDER/MODEL` or an alias. */
  resolve(name: string): Promise<Endpoint>;
  /** Called once, when no further call can be made. The turn ends with that reason. */
  onStop(reason: PaddockError): void;
}

/** Loading blocks this process, so the order to start the agent gets this long to leave first. */
const LOAD_DELAY_MS = 5;

/** One turn's way to models, for an agent that holds no key. */
export class ModelGateway {
  /** What the agent uses as its key. */
  readonly token = `paddock-${randomBytes(24).toString("hex")}`;
  readonly #course: Course;
  #loadTimer: NodeJS.Timeout | undefined;
  #server: Promise<GatewayServer | undefined> | undefined;
  #isClosed = false;

  constructor(private readonly parts: GatewayParts) {
    this.#course = new Course((reason) => parts.onStop(reason));
    parts.log.redactor.add(new Secret(this.token));
  }

  /** Why no further call is made, once that is so. */
  get stopReason(): PaddockError | undefined {
    return this.#course.stopReason;
  }

  /** Why the latest call failed, unless one has succeeded since. It explains an agent that then gives up. */
  get lastFailure(): PaddockError | undefined {
    return this.#course.lastFailure;
  }

  /** Whether a call is under way, or is waiting for room in a budget. */
  async isBusy(): Promise<boolean> {
    return (await this.#server)?.isBusy ?? false;
  }

  /** Call as the agent starts. The server and the prices then load while it does, and not in its first call. */
  warmUp(): void {
    this.#loadTimer ??= setTimeout(() => this.#load(), LOAD_DELAY_MS).unref();
  }

  /** Serves a paused connection. Its base URL is `http://HOST:PORT/v1`. */
  accept(socket: Socket): void {
    if (this.#isClosed) return void socket.destroy();
    socket.on("error", () => {});
    void this.#load().then((server) => (server ? server.accept(socket) : socket.destroy()));
  }

  /** Resolves once no reply with a lowered cap is under way, and so after `onStop` if one was cut short. */
  lowered(): Promise<void> {
    return this.#course.lowered();
  }

  /** Ends every call and connection, and settles each ticket. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#loadTimer);
    await (await this.#server)?.close();
  }

  #load(): Promise<GatewayServer | undefined> {
    this.#server ??= import("./server.ts")
      .then(({ GatewayServer }) => new GatewayServer(this.parts, this.token, this.#course))
      .catch((error) => void this.#course.fail(explain(error), true));
    return this.#server;
  }
}
