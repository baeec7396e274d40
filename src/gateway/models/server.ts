import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { explain } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { HandedSockets } from "../turn-service.ts";
import { bearerIn, type TurnToken } from "../turn-token.ts";
import { Calls } from "./calls.ts";
import type { Course } from "./course.ts";
import { BadRequest, errorBody, REFUSED, sendError } from "./errors.ts";
import type { GatewayParts } from "./gateway.ts";
import { RequestReader } from "./request-reader.ts";
import { protocolOf, ROUTES, type Route, routeOf } from "./routes.ts";

const IDLE_MS = LIMITS.gatewayIdleSeconds * 1000;

/** The gateway's HTTP side: who may ask, for what, and how much at once. */
export class GatewayServer {
  readonly #http = createServer({ keepAliveTimeout: IDLE_MS }, (request, response) =>
    this.#onRequest(request, response),
  );
  readonly #sockets = new HandedSockets(this.#http, LIMITS.gatewayConnections);
  /** Each call that is under way, by what ends it. */
  readonly #underWay = new Map<AbortController, Promise<void>>();
  readonly #reader = new RequestReader();
  readonly #calls: Calls;

  constructor(
    private readonly parts: GatewayParts,
    private readonly token: TurnToken,
    private readonly course: Course,
  ) {
    this.#calls = new Calls(parts, course);
    this.#http.setTimeout(IDLE_MS).on("upgrade", (_request, socket) => refuseUpgrade(socket));
    parts.signal.addEventListener("abort", this.#endCalls);
    // Whatever fails here fails again in the first call, which reports it.
    this.#calls.warmUp().catch(() => {});
  }

  get isBusy(): boolean {
    return this.#underWay.size > 0;
  }

  accept(socket: Socket): void {
    this.#sockets.add(socket);
  }

  async close(): Promise<void> {
    this.parts.signal.removeEventListener("abort", this.#endCalls);
    this.#endCalls();
    this.#sockets.destroyAll();
    await Promise.all(this.#underWay.values());
  }

  readonly #endCalls = () => {
    for (const controller of this.#underWay.keys()) controller.abort();
  };

  #onRequest(request: IncomingMessage, response: ServerResponse): void {
    const problem = this.#problemWith(request);
    if (problem) return void sendError(response, protocolOf(request), problem.status, problem);
    const controller = new AbortController();
    response.on("close", () => response.writableFinished || controller.abort());
    const served = this.#serve(request, response, controller.signal);
    this.#underWay.set(
      controller,
      served.finally(() => this.#underWay.delete(controller)),
    );
  }

  #problemWith(request: IncomingMessage): BadRequest | undefined {
    if (!routeOf(request)) {
      return new BadRequest(404, "it has no such route", `POST to one of ${[...ROUTES.keys()].join(", ")}.`);
    }
    if (!this.#hasToken(request)) {
      return new BadRequest(
        401,
        "its key is not this turn's token",
        "Use the key in the agent's environment.",
      );
    }
    if (this.#underWay.size < LIMITS.gatewayCalls) return undefined;
    return new BadRequest(429, `${LIMITS.gatewayCalls} calls are under way`, "Make fewer at once.");
  }

  #hasToken({ headers }: IncomingMessage): boolean {
    const offered = [bearerIn(headers.authorization), headers["x-api-key"], headers["api-key"]];
    return offered.some((key) => this.token.matches(key));
  }

  async #serve(request: IncomingMessage, response: ServerResponse, signal: AbortSignal): Promise<void> {
    try {
      this.#requireOpenTurn();
      await this.#reader.using(request, routeOf(request) as Route, (call) => {
        this.#requireOpenTurn();
        signal.throwIfAborted();
        // From here the wait is for the budget and the provider, which have limits of their own.
        request.socket.setTimeout(0);
        return this.#calls.answer(call, response, signal);
      });
    } catch (thrown) {
      if (signal.aborted && !this.course.stopReason) return void response.destroy();
      const reason = this.course.stopReason ?? explain(thrown);
      sendError(
        response,
        protocolOf(request),
        reason instanceof BadRequest ? reason.status : REFUSED,
        reason,
      );
      this.course.fail(reason, false);
    }
  }

  #requireOpenTurn(): void {
    if (this.course.stopReason) throw this.course.stopReason;
    this.parts.signal.throwIfAborted();
  }
}

/** Codex falls back to HTTP at once on this status, and on any other only after seven tries. */
function refuseUpgrade(socket: Duplex): void {
  const body = JSON.stringify(errorBody("responses", 426, "Paddock: The model gateway speaks HTTP only."));
  const headers = `connection: close\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
  socket.end(`HTTP/1.1 426 Upgrade Required\r\n${headers}\r\n\r\n${body}`, () => socket.destroy());
}
