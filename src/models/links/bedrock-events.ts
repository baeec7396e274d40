import { EventStreamCodec } from "@smithy/eventstream-codec";
import * as z from "zod";

const LENGTH_BYTES = 4;
/** The most that the format allows in one frame. */
const FRAME_BYTES_MAX = 25 * 1024 * 1024;

const ERROR_TYPES = new Map([
  ["throttlingException", "rate_limit_error"],
  ["serviceUnavailableException", "overloaded_error"],
  ["validationException", "invalid_request_error"],
]);

const payload = z.object({ bytes: z.string().optional(), message: z.string().optional() });
const namedEvent = z.looseObject({ type: z.string().regex(/^\w+$/) });

const codec = new EventStreamCodec(
  (bytes) => new TextDecoder().decode(bytes as Uint8Array),
  (text) => Buffer.from(text),
);

/** Turns an AWS event stream, chunk by chunk, into the server-sent events that it wraps. Throws on a bad frame. */
export function bedrockEvents(): (chunk: Buffer) => Buffer {
  let pending: Buffer[] = [];
  let pendingBytes = 0;
  let needed = LENGTH_BYTES;
  return (chunk) => {
    pending.push(chunk);
    pendingBytes += chunk.length;
    if (pendingBytes < needed) return Buffer.alloc(0);
    let rest = Buffer.concat(pending);
    let events = "";
    for (needed = frameLength(rest); rest.length >= needed; needed = frameLength(rest)) {
      events += eventOf(rest.subarray(0, needed));
      rest = rest.subarray(needed);
    }
    [pending, pendingBytes] = [[rest], rest.length];
    return Buffer.from(events);
  };
}

function frameLength(bytes: Buffer): number {
  const length = bytes.length < LENGTH_BYTES ? LENGTH_BYTES : bytes.readUInt32BE();
  if (length > FRAME_BYTES_MAX) throw new Error("the reply is not an AWS event stream");
  return length;
}

function eventOf(frame: Buffer): string {
  const { headers, body } = codec.decode(frame);
  const { bytes, message } = payload.parse(JSON.parse(String(Buffer.from(body)) || "{}"));
  if (headers[":message-type"]?.value !== "event") {
    const name = String((headers[":exception-type"] ?? headers[":error-code"])?.value);
    return written({
      type: "error",
      error: { type: ERROR_TYPES.get(name) ?? "api_error", message: message ?? name },
    });
  }
  return bytes ? written(namedEvent.parse(JSON.parse(String(Buffer.from(bytes, "base64"))))) : "";
}

function written(event: z.infer<typeof namedEvent>): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}
