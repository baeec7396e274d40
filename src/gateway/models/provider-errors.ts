import type { IncomingMessage, ServerResponse } from "node:http";
import { APICallError } from "@ai-sdk/provider";
import type { Redactor } from "../../base/redactor.ts";
import { fieldsOf, parseJson } from "../../models/fields.ts";
import { bodyWithin } from "../../models/http-fetch.ts";
import type { Protocol } from "../../models/protocols.ts";
import { symptomsOf } from "../../models/symptoms.ts";
import { errorBody, sendJson } from "./errors.ts";
import { pickHeaders, TO_AGENT } from "./headers.ts";

const SMALL_BODY_BYTES = 64 * 1024;

/** A reply that should be short. A cut could leave part of a key, so a longer one counts as empty. */
export async function smallBody(reply: IncomingMessage): Promise<string> {
  return (await bodyWithin(reply, SMALL_BODY_BYTES)) ?? "";
}

/** A provider's refusal, in the shape that `diagnose` reads. */
export async function refusalIn(reply: IncomingMessage): Promise<APICallError> {
  return new APICallError({
    message: reply.statusMessage ?? "",
    url: "",
    requestBodyValues: undefined,
    statusCode: reply.statusCode,
    responseHeaders: pickHeaders(reply.headers, [...TO_AGENT, "location"]),
    responseBody: await smallBody(reply).catch(() => ""),
  });
}

/** Passes on a refusal that the agent can deal with itself. A cloud's or a proxy's is put in the protocol's shape. */
export function passOn(
  refusal: APICallError,
  protocol: Protocol,
  response: ServerResponse,
  redactor: Redactor,
  /** In place of the provider's. */
  ownStatus?: number,
): void {
  const { statusCode: status = 502, responseHeaders = {}, responseBody } = refusal;
  const body = fieldsOf(parseJson(responseBody));
  const isInShape =
    typeof fieldsOf(body.error).message === "string" && (protocol !== "messages" || body.type === "error");
  const shaped = isInShape ? body : errorBody(protocol, status, symptomsOf(refusal).said);
  // Codex retries a 429 only if it is told when to.
  const wait = status === 429 ? { "retry-after": "1" } : {};
  const headers = { ...wait, ...pickHeaders(responseHeaders, TO_AGENT) };
  sendJson(response, ownStatus ?? status, redactor.value(shaped), redactor.value(headers));
}
