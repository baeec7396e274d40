import type * as Http from "node:http";
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders, RequestOptions } from "node:http";
import { LIMITS } from "../base/limits.ts";
import { hasUpstream } from "../base/upstream.ts";
import { STATUSES_WITHOUT_BODY } from "./http-status.ts";

/** The one reading of `process.env` below `app/`: like any HTTP client, this one obeys the process's proxy settings. */
const { env } = process;
const HAS_UPSTREAM = hasUpstream(env);

/** A team's server answers 502 for a provider that refused a call, and gives the provider's status in this. */
export const PROVIDER_STATUS_HEADER = "x-paddock-provider-status";

export interface HttpInit extends RequestInit {
  /** In the place of `body`: its parts, in order. */
  pieces?: ReadonlyArray<Buffer | string>;
}

/**
 * A model call, on Node's own HTTP client. It waits out a local model's long silence, and follows no redirect,
 * which would carry the key elsewhere.
 */
export async function httpRequest(url: URL, init: HttpInit): Promise<IncomingMessage> {
  // Loaded on first use, and by `require`, since a bundled `import()` copies the module's exports each time.
  const { request }: typeof Http = url.protocol === "https:" ? require("node:https") : require("node:http");
  let options: RequestOptions = {
    method: init.method,
    headers: plainHeaders(init.headers),
    signal: init.signal ?? undefined,
    timeout: LIMITS.modelSilenceSeconds * 1000,
  };
  if (HAS_UPSTREAM) options = (await import("../base/upstream-request.ts")).viaUpstream(env, url, options);
  return new Promise<IncomingMessage>((resolve, reject) => {
    const outgoing = request(url, options, (reply) => resolve(withProviderStatus(reply))).on("error", reject);
    outgoing.on("timeout", () => {
      const message = `nothing arrived for ${LIMITS.modelSilenceSeconds} seconds`;
      outgoing.socket?.destroy(Object.assign(new Error(message), { code: "ETIMEDOUT" }));
    });
    if (init.pieces) send(outgoing, init.pieces);
    else if (typeof init.body === "string") send(outgoing, [init.body]);
    else outgoing.end(init.body);
  });
}

/** Agents and retries go by the provider's status, such as to shorten a conversation that is too long. */
function withProviderStatus(reply: IncomingMessage): IncomingMessage {
  const status = reply.statusCode === 502 ? Number(reply.headers[PROVIDER_STATUS_HEADER]) : 0;
  if (Number.isInteger(status) && status >= 400 && status < 600) reply.statusCode = status;
  return reply;
}

/** `fetch` for model calls. It starts faster than the built-in one, and bounds the reply. */
export async function httpFetch(input: string | URL | Request, init: HttpInit = {}): Promise<Response> {
  const incoming = await httpRequest(new URL(input instanceof Request ? input.url : input), init);
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [
    name,
    String(value),
  ]);
  const status = incoming.statusCode ?? 500;
  const body = STATUSES_WITHOUT_BODY.includes(status) ? void incoming.resume() : bodyOf(incoming);
  return new Response(body, { status, statusText: incoming.statusMessage, headers });
}

let spareBuffer: Buffer | undefined;

/**
 * Each step sends the whole conversation, so it is written into the buffer that the last request has finished with.
 * Given text, Node would pass over it once to measure it and once to encode it.
 */
function send(outgoing: ClientRequest, pieces: ReadonlyArray<Buffer | string>): void {
  let bytesMax = 0;
  for (const piece of pieces) bytesMax += typeof piece === "string" ? 3 * piece.length : piece.length;
  const buffer =
    spareBuffer && spareBuffer.length >= bytesMax ? spareBuffer : Buffer.allocUnsafe(2 * bytesMax);
  spareBuffer = undefined;
  let length = 0;
  for (const piece of pieces) {
    length += typeof piece === "string" ? buffer.write(piece, length) : piece.copy(buffer, length);
  }
  outgoing.end(buffer.subarray(0, length), () => {
    spareBuffer = buffer;
  });
}

function plainHeaders(headers: RequestInit["headers"]): OutgoingHttpHeaders | undefined {
  // The mere mention of `Headers` loads Node's own fetch, which takes 30 ms.
  const isPlain = headers === undefined || !(Symbol.iterator in headers);
  return isPlain ? (headers as OutgoingHttpHeaders) : Object.fromEntries(new Headers(headers));
}

function bodyOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  let bytesSeen = 0;
  return new ReadableStream({
    start(controller) {
      incoming.on("data", (chunk: Buffer) => {
        bytesSeen += chunk.length;
        if (bytesSeen > LIMITS.modelReplyBytes) incoming.destroy(new Error("the reply is too large"));
        if (incoming.destroyed) return;
        controller.enqueue(chunk);
        if ((controller.desiredSize ?? 0) <= 0) incoming.pause();
      });
      incoming.on("end", () => controller.close());
      incoming.on("error", (error) => controller.error(error));
    },
    pull: () => void incoming.resume(),
    cancel: () => void incoming.removeAllListeners("end").destroy(),
  });
}

/** Loads what the first request will need. Node's own `Headers` and `Response` take as long as a sandbox's start. */
export async function warmUp(): Promise<void> {
  new Response("", { headers: {} });
  await import("node:http");
}

/** The whole of a reply that should be short. Nothing, if it is longer. */
export async function bodyWithin(reply: IncomingMessage, bytesMax: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of reply) {
    bytes += chunk.length;
    if (bytes > bytesMax) return undefined;
    chunks.push(chunk);
  }
  return String(Buffer.concat(chunks));
}
