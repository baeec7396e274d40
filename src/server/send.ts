import type { IncomingMessage, ServerResponse } from "node:http";
import type { Bytes, EventStream, Relayed, SlowJson, SseMessage } from "../app/api/operation.ts";
import { LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";

export interface StreamWatch {
  keepAliveSeconds: number;
  /** Is called that often. If it throws, the stream ends with that failure. */
  recheck(): Promise<unknown>;
  /** Ends the wait for the next message. */
  stop: AbortController;
  explain(thrown: unknown): Problem;
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value);
  response.writeHead(status, {
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
  });
  response.end(body);
}

/** JSON may begin with white space, which keeps the connection alive. A quick reply has none. */
export async function sendSlowJson(
  response: ServerResponse,
  status: number,
  reply: SlowJson,
  watch: StreamWatch,
) {
  const timer = setInterval(() => {
    if (!response.headersSent) {
      response.writeHead(status, { "content-type": "application/json", "x-accel-buffering": "no" });
    }
    if (!response.writableNeedDrain) response.write("\n");
    stopIfRefused(watch);
  }, watch.keepAliveSeconds * 1000);
  try {
    const value = await reply.read();
    if (response.headersSent) response.end(JSON.stringify(value));
    else sendJson(response, status, value);
  } catch (error) {
    if (!response.headersSent || response.destroyed) throw error;
    response.end(JSON.stringify(reply.onFailure(watch.explain(error))));
  } finally {
    clearInterval(timer);
  }
}

export async function sendBytes(
  response: ServerResponse,
  status: number,
  { chunks, mediaType, headers }: Bytes,
  watch: StreamWatch,
) {
  response.writeHead(status, { ...headers, "content-type": mediaType });
  const timer = setInterval(() => {
    // A stream has had one round in which to say why it ends. A file cannot.
    if (watch.stop.signal.aborted) response.destroy();
    else stopIfRefused(watch);
  }, watch.keepAliveSeconds * 1000);
  try {
    for await (const chunk of chunks) {
      if (!(await write(response, chunk))) return;
    }
    response.end();
  } finally {
    clearInterval(timer);
  }
}

export async function sendRelayed(
  request: IncomingMessage,
  response: ServerResponse,
  { serve }: Relayed,
  watch: StreamWatch,
) {
  response.setHeader("x-accel-buffering", "no");
  const timer = setInterval(() => stopIfRefused(watch), watch.keepAliveSeconds * 1000);
  await serve(request, response).finally(() => clearInterval(timer));
}

/** The next message is asked for only when the client has taken the last, so a slow one costs no memory. */
export async function sendEventStream(
  response: ServerResponse,
  reply: EventStream,
  watch: StreamWatch,
): Promise<void> {
  response.writeHead(200, {
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",
    // A client derives its own time-out from this.
    "x-paddock-keep-alive": watch.keepAliveSeconds,
    ...reply.headers,
  });
  response.flushHeaders();
  let refusal: unknown;
  const timer = setInterval(() => {
    if (!response.writableNeedDrain) response.write(": keep-alive\n\n");
    watch.recheck().catch((error) => {
      refusal = error;
      watch.stop.abort(error);
    });
  }, watch.keepAliveSeconds * 1000);
  try {
    for await (const message of reply.messages) {
      if (!(await write(response, textOf(message)))) return;
      if (refusal) throw refusal;
    }
  } catch (error) {
    if (!response.destroyed) response.write(reply.onFailure(watch.explain(error)).map(textOf).join(""));
  } finally {
    clearInterval(timer);
    response.end();
  }
}

function stopIfRefused({ recheck, stop }: StreamWatch): void {
  recheck().catch((error) => stop.abort(error));
}

function textOf({ event, id, data }: SseMessage): string {
  const name = event === undefined ? "" : `event: ${event}\n`;
  const position = id === undefined ? "" : `id: ${id}\n`;
  return `${name}${position}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;
}

/** Whether the client is still there. One that takes nothing for too long is cut off. */
async function write(response: ServerResponse, chunk: string | Uint8Array): Promise<boolean> {
  if (response.destroyed) return false;
  if (response.write(chunk)) return true;
  await new Promise<void>((resolve) => {
    const timer = setTimeout(() => response.destroy(), LIMITS.stalledStreamSeconds * 1000);
    const over = () => {
      clearTimeout(timer);
      response.off("drain", over).off("close", over);
      resolve();
    };
    response.on("drain", over).on("close", over);
  });
  return !response.destroyed;
}
