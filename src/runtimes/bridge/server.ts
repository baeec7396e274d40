import { createServer } from "node:http";
import type { Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { HandedSockets } from "../../gateway/turn-service.ts";
import { bearerIn, type TurnToken } from "../../gateway/turn-token.ts";
import { parseJson, whyUnparsed } from "../../models/fields.ts";
import type { BridgeParts, Load } from "./bridge.ts";
import { BridgedCalls } from "./calls.ts";
import { Protocol } from "./protocol.ts";

const INVALID_REQUEST = -32600;

/** The bridge's HTTP side: who may ask, and how much. */
export class BridgeServer {
  // A client that reuses a connection as it is being closed would lose its call, so none is closed for being idle.
  readonly #http = createServer(
    { keepAliveTimeout: 0 },
    getRequestListener((request) => this.#answer(request), { overrideGlobalObjects: false }),
  );
  readonly #sockets = new HandedSockets(this.#http, LIMITS.bridgeConnections);
  readonly #calls: BridgedCalls;
  /** By path. */
  readonly #protocols: Map<string, Protocol>;

  constructor(
    parts: BridgeParts,
    load: Load,
    private readonly token: TurnToken,
  ) {
    this.#calls = new BridgedCalls(parts, load);
    this.#protocols = new Map([
      ["/mcp", new Protocol(this.#calls, load, undefined)],
      ...load.offer.servers.map((name) => [`/mcp/${name}`, new Protocol(this.#calls, load, name)] as const),
    ]);
  }

  get isBusy(): boolean {
    return this.#calls.isBusy;
  }

  accept(socket: Socket): void {
    this.#sockets.add(socket);
  }

  shut(): void {
    this.#calls.shut();
    this.#sockets.destroyAll();
  }

  async settle(): Promise<void> {
    await this.#calls.settle();
    await Promise.all([...this.#protocols.values()].map(({ handler }) => handler.close()));
  }

  async #answer(request: Request): Promise<Response> {
    const { pathname, searchParams } = new URL(request.url);
    const protocol = this.#protocols.get(pathname);
    if (!protocol) return refusal(404, "The bridge has no such server.");
    // Qwen Code sends no header to a server that it is given as it runs.
    const offered = bearerIn(request.headers.get("authorization")) ?? searchParams.get("token");
    if (!this.token.matches(offered)) return refusal(401, "The bearer token is not this turn's.");
    if (request.method !== "POST") return protocol.handler.fetch(request);
    const text = await textOf(request);
    if (text === undefined)
      return refusal(413, `A request may have ${formatBytes(LIMITS.bridgeRequestBytes)}.`);
    const parsedBody = parseJson(text);
    if (parsedBody === undefined) return refusal(400, `The request was refused: ${whyUnparsed(text)}.`);
    return protocol.handler.fetch(request, { parsedBody });
  }
}

/** Nothing, if it is too long or breaks off. */
async function textOf({ body }: Request): Promise<string | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of body ?? []) {
      bytes += chunk.length;
      if (bytes <= LIMITS.bridgeRequestBytes) chunks.push(chunk);
    }
  } catch {
    return undefined;
  }
  return bytes > LIMITS.bridgeRequestBytes ? undefined : Buffer.concat(chunks).toString();
}

function refusal(status: number, message: string): Response {
  const error = { code: INVALID_REQUEST, message: `Paddock: ${message}` };
  return Response.json({ jsonrpc: "2.0", id: null, error }, { status });
}
