import { once } from "node:events";
import {
  createServer,
  type Server as HttpServer,
  type IncomingMessage,
  type ServerResponse,
  STATUS_CODES,
} from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { urlAt } from "../app/access/console-url.ts";
import { showProblem } from "../app/api/resources.ts";
import type { Service } from "../app/service/service.ts";
import { errorCode, errorMessage, PaddockError } from "../base/errors.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { Problem } from "../base/problem.ts";
import { applyCors } from "./cors.ts";
import { Doorkeeper } from "./doorkeeper.ts";
import { Exchange, type ServerParts } from "./exchange.ts";
import { JsonBodies } from "./json-body.ts";
import { buildRoutes } from "./routes.ts";

/** How long clients have to take their last messages. */
const FAREWELL_MS = 2000;
/** Longer than a client's or a load balancer's, so that it is never the server that closes under a request. */
const IDLE_CONNECTION_MS = 75_000;

const SHUT_DOWN = new Problem(
  "draining",
  "Paddock has shut down.",
  "Connect again when it is back, and read on.",
);

const NOT_HTTP = new Problem(
  "invalid_request",
  "The request is not valid HTTP/1.1.",
  "For HTTPS, put a proxy in front.",
);

export class Server {
  readonly parts: ServerParts;
  /** Each is told of every request as it arrives. */
  readonly observers: Array<(exchange: Exchange) => void> = [];
  readonly #http: HttpServer;
  readonly #open = new Map<IncomingMessage, Exchange>();

  constructor(private readonly service: Service) {
    this.parts = { service, doorkeeper: new Doorkeeper(service), bodies: new JsonBodies() };
    const routes = buildRoutes(service);
    const route = getRequestListener(
      (request, env) =>
        routes.fetch(request, { ...env, exchange: this.#open.get((env as HttpBindings).incoming) }),
      // The model SDKs in this process need the real ones.
      {
        overrideGlobalObjects: false,
        errorHandler: () => Response.json(showProblem(NOT_HTTP), { status: NOT_HTTP.status }),
      },
    );
    const options = {
      maxHeaderSize: LIMITS.requestHeaderBytes,
      requestTimeout: LIMITS.requestSeconds * 1000,
      requireHostHeader: false,
      keepAliveTimeout: IDLE_CONNECTION_MS,
    };
    const answer = (request: IncomingMessage, response: ServerResponse) => {
      const exchange = new Exchange(this.parts, request, response);
      this.#open.set(request, exchange);
      response.once("close", () => this.#open.delete(request));
      for (const observe of this.observers) observe(exchange);
      // No route depends on it, and the router would refuse some spellings that are valid.
      request.headers.host = "localhost";
      const isPreflight = applyCors(service.settings.cors_origins, request, response);
      if (!isPreflight) route(request, response);
    };
    // A pipelined request waits for its turn. Until then it could not even learn that its client has gone.
    const receive = (request: IncomingMessage, response: ServerResponse) => {
      if (response.socket) answer(request, response);
      else response.once("socket", () => answer(request, response));
    };
    this.#http = createServer(options, receive)
      .on("checkExpectation", receive)
      .on("clientError", refuseMalformed);
  }

  /** Returns the URL that it answers at. */
  async listen(): Promise<string> {
    const { host, port } = this.service.settings;
    try {
      await once(this.#http.listen({ host, port, backlog: 4096 }), "listening");
    } catch (cause) {
      throw cannotListen(host, port, cause);
    }
    const bound = this.#http.address() as AddressInfo;
    return urlAt({ host: bound.address, port: bound.port });
  }

  /** Takes no new turn, and goes on answering until those under way have ended or `deadline` interrupts them. */
  async close(deadline: AbortSignal): Promise<void> {
    await this.service.close(deadline);
    this.#http.close();
    const open = [...this.#open.values()];
    for (const { stop } of open) stop.abort(SHUT_DOWN);
    const ended = Promise.all(open.map(({ response }) => once(response, "close").catch(() => {})));
    await Promise.race([ended, sleep(FAREWELL_MS, undefined, { ref: false })]);
    this.#http.closeAllConnections();
  }
}

export function cannotListen(host: string, port: number, cause: unknown): PaddockError {
  const why = errorCode(cause) === "EADDRINUSE" ? "the port is in use" : errorMessage(cause);
  const message = `Paddock cannot listen on ${host}:${port}: ${why}.`;
  return new PaddockError("failed", message, "Choose another with --host or --port.", { cause });
}

/** What is not even HTTP has no path, and so gets Paddock's own shape. */
function refuseMalformed(error: Error, socket: Duplex): void {
  if (!socket.writable || errorCode(error) === "ECONNRESET") return void socket.destroy();
  const problem = malformed(error);
  const body = JSON.stringify(showProblem(problem));
  const headers = `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(body)}\r\nconnection: close`;
  socket.end(`HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}\r\n${headers}\r\n\r\n${body}`);
  setTimeout(() => socket.destroy(), FAREWELL_MS).unref();
}

function malformed(error: Error): Problem {
  if (errorCode(error) === "HPE_HEADER_OVERFLOW") {
    const message = `The headers are over ${formatBytes(LIMITS.requestHeaderBytes)}.`;
    return new Problem("headers_too_large", message, "Send fewer.");
  }
  if (errorCode(error) === "ERR_HTTP_REQUEST_TIMEOUT") {
    return new Problem("timeout", "The request took too long to arrive.", "Send it again.");
  }
  return NOT_HTTP;
}
