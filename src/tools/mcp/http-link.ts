import { setTimeout as sleep } from "node:timers/promises";
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { Destination } from "../../base/addresses.ts";
import { LIMITS } from "../../base/limits.ts";
import { Dialler } from "../../gateway/dialler.ts";
import type { Network } from "../../gateway/network.ts";
import { type Endpoint, gatedFetch, isCorrectable } from "../../gateway/web/fetch.ts";
import { statusText } from "../../gateway/web/read-url.ts";
import { decideHost } from "../../policy/network/rules.ts";
import { type CurrentRequest, Fault, type Link, tooLong } from "./link.ts";

/** How long the end of a turn waits to cancel a call and to end the server's session. */
const PARTING_MS = 1000;
const RECONNECT_MS_MIN = 500;
const ANSWERS_PER_REQUEST_MAX = 100;
const NEEDS_TOKEN =
  "Name a vault secret that holds a valid token under its auth. Paddock has no OAuth sign-in.";

export interface HttpParts {
  network: Network;
  endpoint: Endpoint;
  destination: Destination;
  current: CurrentRequest;
}

/** A server on streamable HTTP. */
export class HttpLink implements Link {
  readonly transport: StreamableHTTPClientTransport;
  readonly #isAskedAbout: boolean;
  readonly #sending = new Set<Promise<void>>();
  #partingDialler: Dialler | undefined;
  #answers = 0;
  #lastAnswered: unknown;

  constructor(private readonly parts: HttpParts) {
    this.#isAskedAbout = decideHost(parts.network.parts.policy, parts.destination).verdict === "ask";
    this.transport = new StreamableHTTPClientTransport(new URL(parts.endpoint.url), {
      fetch: (url, init = {}) => this.#fetch(new URL(url), init),
      // That leaves them to the fetch.
      redirectPolicy: "follow",
      reconnectionScheduler(reconnect, delay) {
        const timer = setTimeout(reconnect, Math.min(Math.max(delay, RECONNECT_MS_MIN), 60_000)).unref();
        return () => clearTimeout(timer);
      },
    });
    // The client calls this before its own handler.
    this.transport.onmessage = (message) => {
      if (!("method" in message)) this.#lastAnswered = message.id;
    };
    const send = this.transport.send.bind(this.transport);
    this.transport.send = (message) => this.#send(message as JSONRPCMessage, send);
  }

  async prepare(): Promise<void> {
    const { network, destination, endpoint } = this.parts;
    if (!this.#isAskedAbout) return;
    await (await network.dialler()).mention({ destination, via: "mcp", request: `POST ${endpoint.url}` });
  }

  async close(): Promise<void> {
    const part = async () => {
      await Promise.allSettled(this.#sending);
      // It is not worth a question.
      if (!this.#isAskedAbout) await this.transport.terminateSession();
    };
    await Promise.race([part().catch(() => {}), sleep(PARTING_MS, undefined, { ref: false })]);
    await this.transport.close();
    await this.#partingDialler?.close();
  }

  async #send(message: JSONRPCMessage, send: StreamableHTTPClientTransport["send"]): Promise<void> {
    if (isJSONRPCRequest(message)) {
      const request = this.parts.current();
      this.#answers = 0;
      const onRequestStreamEnd = () => {
        if (this.#lastAnswered !== message.id) request?.abort(new Fault("hung up before it answered"));
      };
      return send(message, { requestSignal: request?.signal, onRequestStreamEnd });
    }
    // Each answer to a request of the server's takes a connection.
    if (!("method" in message) && ++this.#answers > ANSWERS_PER_REQUEST_MAX) return;
    const sending = send(message).finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
    return sending;
  }

  async #fetch(url: URL, init: RequestInit): Promise<Response> {
    const { network, endpoint, current } = this.parts;
    const request = current();
    const headers = new Headers(init.headers);
    // Nothing that a server says between calls is used, so no stream is held open for it.
    if (init.method === "GET" && !headers.has("last-event-id")) return new Response(null, { status: 405 });
    const route = {
      dialler: await this.#dialler(),
      policy: network.parts.policy,
      endpoint,
      via: "mcp" as const,
    };
    const response = await gatedFetch(route, url, init);
    const { status, body } = response;
    if (response.ok) {
      const bounded = body?.pipeThrough(capping((head) => request?.abort(tooLong(head))));
      return new Response(bounded, response);
    }
    if (status === 404 && headers.has("mcp-session-id")) {
      throw new Fault(`answered ${statusText(status)}, and so has ended its session`, { isFatal: true });
    }
    const complaint = isCorrectable(status) ? await response.text() : undefined;
    throw new Fault(`answered ${statusText(status)}`, {
      complaint,
      remedy: status === 401 ? NEEDS_TOKEN : undefined,
    });
  }

  /** The turn's own has hung up by the time that the server can be told of a cancel. */
  async #dialler(): Promise<Dialler> {
    const { network } = this.parts;
    if (!network.parts.signal.aborted || this.#isAskedAbout) return network.dialler();
    this.#partingDialler ??= new Dialler({ ...network.parts, signal: AbortSignal.timeout(PARTING_MS) });
    return this.#partingDialler;
  }
}

function capping(onOverflow: (head: Buffer) => void) {
  const chunks: Uint8Array[] = [];
  let length = 0;
  return new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      length += chunk.length;
      if (length > LIMITS.fetchBytes) {
        onOverflow(Buffer.concat(chunks));
        throw new Error("The reply is too long.");
      }
      chunks.push(chunk);
      controller.enqueue(chunk);
    },
  });
}
