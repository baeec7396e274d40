import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import type { Caller } from "../access/roles.ts";
import { Bytes, EventStream, type Operation, Relayed, SlowJson } from "../app/api/operation.ts";
import { explainTo, perform } from "../app/api/perform.ts";
import type { Service } from "../app/service/service.ts";
import { newId } from "../base/ids.ts";
import { Problem } from "../base/problem.ts";
import type { Doorkeeper } from "./doorkeeper.ts";
import { bodyOf, type JsonBodies } from "./json-body.ts";
import type { Protocol } from "./protocol.ts";
import { type StreamWatch, sendBytes, sendEventStream, sendJson, sendRelayed, sendSlowJson } from "./send.ts";

export interface ServerParts {
  service: Service;
  doorkeeper: Doorkeeper;
  bodies: JsonBodies;
}

export type Bindings = HttpBindings & { exchange: Exchange };

/** A reply may hold an agent's bytes, and this origin is the console's. Only the console's own files replace it. */
const NEVER_A_PAGE = "default-src 'none'; frame-ancestors 'none'; sandbox";

const GONE = new Problem("conflict", "The client has gone.", "Connect again, and read on.");

/** One request and its reply. */
export class Exchange {
  readonly id = `req_${newId(16)}`;
  readonly stop = new AbortController();
  /** These are known once the request has got so far. `route` has its parameters as `{name}`. */
  route: string | undefined;
  caller: Caller | undefined;
  problem: Problem | undefined;

  constructor(
    private readonly parts: ServerParts,
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
  ) {
    response.setHeader("x-request-id", this.id);
    response.setHeader("x-content-type-options", "nosniff");
    response.setHeader("content-security-policy", NEVER_A_PAGE);
    response.setHeader("cache-control", "no-store");
    response.once("close", () => this.stop.abort(GONE));
  }

  /** Runs `answer` for a caller with a key, and puts any failure in the protocol's shape. It never throws. */
  async guarded(protocol: Protocol, answer: (caller: Caller) => Promise<void>): Promise<void> {
    try {
      const known = await this.parts.doorkeeper.admit(this.request, protocol);
      this.caller = { ...known, requestId: this.id, traceparent: this.#header("traceparent") };
      await this.parts.doorkeeper.limitRate(known);
      await answer(this.caller);
    } catch (error) {
      this.#fail(protocol, error);
    }
  }

  /** For a route that needs no key, or checks what stands in for one. It never throws. */
  async keyless(protocol: Protocol, answer: (parts: ServerParts) => Promise<void>): Promise<void> {
    await answer(this.parts).catch((error) => this.#fail(protocol, error));
  }

  async perform(
    caller: Caller,
    protocol: Protocol,
    operation: Operation,
    input: { params: unknown; query: unknown },
  ): Promise<void> {
    const { request, parts } = this;
    if (operation.follows && request.method === "HEAD") {
      this.response.setHeader("allow", operation.method);
      throw new Problem("method_not_allowed", "A stream takes no HEAD.", "Use GET.");
    }
    const unsubscribe = operation.follows ? parts.doorkeeper.subscribe(caller) : undefined;
    try {
      const reply = await perform(parts.service, caller, operation, {
        ...input,
        readBody: () => parts.bodies.read(request, caller.tenant),
        bytes: bodyOf(request),
        header: (name) => this.#header(name),
        signal: this.stop.signal,
      });
      await this.#send(reply, operation.status ?? 200, this.#watch(protocol));
    } finally {
      unsubscribe?.();
    }
  }

  async #send(reply: unknown, status: number, watch: StreamWatch): Promise<void> {
    const { response } = this;
    if (reply === undefined) response.writeHead(204).end();
    else if (reply instanceof Bytes) await sendBytes(response, reply.status ?? status, reply, watch);
    else if (reply instanceof EventStream) await sendEventStream(response, reply, watch);
    else if (reply instanceof SlowJson) await sendSlowJson(response, status, reply, watch);
    else if (reply instanceof Relayed) await sendRelayed(this.request, response, reply, watch);
    else sendJson(response, status, reply);
  }

  #watch(protocol: Protocol): StreamWatch {
    const { service, doorkeeper } = this.parts;
    return {
      keepAliveSeconds: service.settings.keep_alive_seconds,
      recheck: () => doorkeeper.identify(this.request, protocol),
      stop: this.stop,
      explain: (thrown) => this.#explain(thrown),
    };
  }

  #fail(protocol: Protocol, thrown: unknown): void {
    const { response } = this;
    if (thrown === GONE) return;
    const problem = this.#explain(thrown);
    // Half a file must not look like a whole one.
    if (response.headersSent) return void response.destroy();
    const { status, retryAfterSeconds } = problem;
    if (retryAfterSeconds !== undefined) response.setHeader("retry-after", Math.ceil(retryAfterSeconds));
    // OpenAI's clients would otherwise repeat a 409, and with it a message that was refused for good reason.
    else response.setHeader("x-should-retry", "false");
    if (status === 401) response.setHeader("www-authenticate", "Bearer");
    sendJson(response, status, protocol.showProblem(problem));
  }

  #explain(thrown: unknown): Problem {
    this.problem = explainTo(this.parts.service, thrown);
    return this.problem;
  }

  #header(name: string): string | undefined {
    return this.request.headers[name]?.toString();
  }
}
