import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { PaddockError, withRemedy } from "../../base/errors.ts";
import type { Protocol } from "../../models/protocols.ts";

/** The one status that stops every headless CLI at once, and that each shows the message of. */
export const REFUSED = 402;

const TYPES: Record<number, string> = {
  401: "authentication_error",
  [REFUSED]: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** A request that the gateway cannot take as it is. It never ends the turn. */
export class BadRequest extends PaddockError {
  constructor(
    readonly status: number,
    problem: string,
    remedy: string,
  ) {
    super("failed", `The model gateway cannot take the request: ${problem}.`, remedy);
  }
}

export function errorBody(protocol: Protocol, status: number, message: string): object {
  const type = TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  if (protocol === "messages") return { type: "error", error: { type, message } };
  return { error: { message, type, param: null, code: status === 401 ? "invalid_api_key" : null } };
}

function textOf(error: PaddockError): string {
  return `Paddock: ${withRemedy(error)}`;
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: object,
  headers: OutgoingHttpHeaders = {},
): void {
  response.writeHead(status, { ...headers, "content-type": "application/json" }).end(JSON.stringify(body));
}

/** Answers in the protocol's own shape. A stream that has begun can only be ended with an event. */
export function sendError(
  response: ServerResponse,
  protocol: Protocol,
  status: number,
  reason: PaddockError,
): void {
  if (response.writableEnded || response.destroyed) return;
  if (response.headersSent) return void response.end(`${errorEvent(protocol, status, textOf(reason))}\n\n`);
  const mayPass = status === 429 || status >= 500;
  const headers = mayPass ? { "retry-after": "1" } : { "x-should-retry": "false" };
  sendJson(response, status, errorBody(protocol, status, textOf(reason)), headers);
}

export function errorEvent(protocol: Protocol, status: number, message: string): string {
  const data = `data: ${JSON.stringify(errorBody(protocol, status, message))}`;
  if (protocol !== "responses") return protocol === "messages" ? `event: error\n${data}` : data;
  // Of the codes that Codex does not retry, this is the one whose message it shows.
  const response = { object: "response", status: "failed", error: { code: "invalid_prompt", message } };
  // Some clients read no event that lacks a number.
  const event = { type: "response.failed", sequence_number: 0, response };
  return `event: response.failed\ndata: ${JSON.stringify(event)}`;
}
