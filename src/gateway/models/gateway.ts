import type { Socket } from "node:net";
import type { PaddockError } from "../../base/errors.ts";
import type { EventLog } from "../../events/event-log.ts";
import type { Gate } from "../../gate/gate.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import type { Policy } from "../../policy/policy.ts";
import { TurnService } from "../turn-service.ts";
import { TurnToken } from "../turn-token.ts";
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

/** One turn's way to models, for an agent that holds no key. */
export class ModelGateway {
  /** What the agent uses as its key. */
  readonly token: string;
  readonly #course: Course;
  readonly #service: TurnService<GatewayServer>;

  constructor(parts: GatewayParts) {
    const token = new TurnToken(parts.log.redactor);
    this.token = token.text;
    this.#course = new Course((reason) => parts.onStop(reason));
    this.#service = new TurnService(
      async () => {
        const { GatewayServer } = await import("./server.ts");
        return new GatewayServer(parts, token, this.#course);
      },
      (reason) => this.#course.fail(reason, true),
    );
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
    return (await this.#service.server)?.isBusy ?? false;
  }

  /** Call as the agent starts. The server and the prices then load while it does, and not in its first call. */
  warmUp(): void {
    this.#service.warmUp();
  }

  /** Serves a paused connection. Its base URL is `http://HOST:PORT/v1`. */
  accept(socket: Socket): void {
    void this.#service.accept(socket.on("error", () => {}));
  }

  /** Resolves once no reply with a lowered cap is under way, and so after `onStop` if one was cut short. */
  lowered(): Promise<void> {
    return this.#course.lowered();
  }

  /** Ends every call and connection, and settles each ticket. */
  async close(): Promise<void> {
    this.#service.shut();
    await (await this.#service.server)?.close();
  }
}
