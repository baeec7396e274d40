import type { IncomingMessage, ServerResponse } from "node:http";
import type { Redactor } from "../../base/redactor.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import { NotAnApi } from "../../models/failures.ts";
import { httpRequest } from "../../models/http-fetch.ts";
import type { AddressedCall, WireCall } from "../../models/links/link.ts";
import type { InputBound } from "./input-bound.ts";
import { refusalIn } from "./provider-errors.ts";

/** A request that has been judged, with where it goes and who waits for it. */
export interface Outgoing {
  call: WireCall;
  endpoint: Endpoint;
  input: InputBound;
  response: ServerResponse;
  /** The agent has gone away, or the turn has ended. */
  signal: AbortSignal;
  secrets: Redactor;
  credentials: Redactor;
}

/** Signing in may hang, and must not hold up the end of a turn. */
export function address({ call, endpoint, signal }: Outgoing): Promise<AddressedCall | undefined> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    endpoint.link.address(call).then(resolve, reject);
  });
}

/** Gives the provider's reply once it has begun, and throws its refusal. */
export async function send(
  { signal, credentials }: Outgoing,
  addressed: AddressedCall,
): Promise<IncomingMessage> {
  const { url, headers, body: pieces, secrets } = addressed;
  for (const secret of secrets) credentials.add(secret);
  const reply = await httpRequest(new URL(url), { method: "POST", headers, pieces, signal });
  if ((reply.statusCode ?? 500) >= 300) throw await refusalIn(reply);
  if (!reply.headers["content-type"]?.includes("text/html")) return reply;
  reply.destroy();
  throw new NotAnApi();
}
