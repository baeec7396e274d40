import type { IncomingMessage, ServerResponse } from "node:http";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import type { AddressedCall } from "../../models/links/link.ts";
import { pickHeaders, TO_AGENT } from "./headers.ts";
import type { Progress } from "./progress.ts";
import { streamReader, wholeReader } from "./reply-reader.ts";

/**
 * Parsing events makes much garbage, and the text being parsed survives each collection. V8 doubles its young
 * generation once enough has survived, so a chunk is parsed a little at a time.
 */
const SLICE_BYTES = 4096;

export interface RelayParts {
  reply: IncomingMessage;
  response: ServerResponse;
  progress: Progress;
  /** The request asked for a stream. */
  wantsStream: boolean;
  toEvents: AddressedCall["toEvents"];
  /** Knows the provider's credentials, in case they are echoed. */
  redactor: Redactor;
  /** The reply may yet be cut short, so its tool calls must not be seen before its end. */
  holdsToolCalls: boolean;
  /** Called once, before the agent can see the end. If it throws, what is held is never passed on. */
  settle(breakage: unknown): void;
}

/** Passes a reply on as it comes, no faster than the agent reads it. Only its ending is held, until it is settled. */
export async function relay(parts: RelayParts): Promise<void> {
  const { reply, response, progress, toEvents, holdsToolCalls } = parts;
  const headers = parts.redactor.value(pickHeaders(reply.headers, TO_AGENT));
  if (toEvents) headers["content-type"] = "text/event-stream";
  const type = headers["content-type"] ?? "";
  const isStream = type.includes("event-stream") || (parts.wantsStream && !type.includes("json"));
  const reader = isStream ? streamReader(progress) : wholeReader(progress);
  const redacting = parts.redactor.stream();
  let held = "";
  let receivedBytes = 0;
  let mayHold = true;
  let isSettled = false;

  const settle = (breakage?: unknown) => {
    if (isSettled) return;
    [isSettled, mayHold] = [true, false];
    parts.settle(breakage);
  };
  const release = (length = held.length) => {
    if (!response.headersSent) response.writeHead(reply.statusCode ?? 200, headers);
    if (!response.write(held.slice(0, length), "latin1")) reply.pause();
    held = held.slice(length);
  };
  const take = (chunk: Buffer) => {
    receivedBytes += chunk.length;
    if (receivedBytes > LIMITS.modelReplyBytes) throw new Error("the reply is too large");
    const bytes = toEvents?.(chunk) ?? chunk;
    for (let start = 0; start < bytes.length; start += SLICE_BYTES) {
      reader.push(bytes.toString("latin1", start, start + SLICE_BYTES));
    }
    held += redacting.push(bytes.toString("latin1"));
    mayHold &&= held.length <= LIMITS.gatewayHeldBytes;
  };
  const pass = () => {
    if (progress.isComplete) settle();
    const isEnding = !isStream || progress.hasFinished || (holdsToolCalls && progress.callsTool);
    if (!mayHold) release();
    else if (!isEnding) release(holdsToolCalls ? wholeEvents(held) : held.length);
  };

  response.on("drain", () => reply.resume());
  const breakage = await eachChunk(reply, take, pass);
  if (!breakage) reader.end();
  settle(breakage);
  held += redacting.end();
  release();
  // A client knows a broken reply by its missing last chunk.
  if (breakage && !progress.isComplete) response.socket?.destroySoon();
  else response.end();
}

/** The length of the events that have ended. A refusal can follow only those. */
function wholeEvents(text: string): number {
  const ends = ["\n\n", "\r\n\r\n"].map((gap) =>
    text.includes(gap) ? text.lastIndexOf(gap) + gap.length : 0,
  );
  return Math.max(...ends);
}

/** Gives what broke the reply, if anything did: the connection, or `take`. It rejects only if `pass` throws. */
function eachChunk(
  reply: IncomingMessage,
  take: (chunk: Buffer) => void,
  pass: () => void,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const attempt = (step: () => void, onError: (error: unknown) => void) => {
      try {
        if (!reply.destroyed) step();
      } catch (error) {
        onError(error);
        reply.destroy();
      }
    };
    reply.on("data", (chunk: Buffer) => {
      attempt(() => take(chunk), resolve);
      attempt(pass, reject);
    });
    reply.on("end", () => resolve(undefined)).on("error", resolve);
    reply.on("close", () => resolve(new Error("the connection was closed")));
  });
}
