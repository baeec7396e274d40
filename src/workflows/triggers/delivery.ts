// What is read from a delivery once its signature is believed.
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { type Delivery, GITHUB, type Headers, schemeOf } from "./signature.ts";

export function deliveryId(headers: Headers): string {
  const { idHeader } = schemeOf(headers) ?? GITHUB;
  const id = headers[idHeader];
  if (id && id.length <= LIMITS.deliveryIdCharacters) return id;
  const message = `The delivery has no ${idHeader} of up to ${LIMITS.deliveryIdCharacters} characters, by which a repeat is known.`;
  throw new Problem(
    "invalid_request",
    message,
    "Send a new id with each event, and the same one with a retry.",
  );
}

/** GitHub sends one when a webhook is made. */
export function isPing(headers: Headers): boolean {
  return schemeOf(headers) === GITHUB && headers["x-github-event"] === "ping";
}

/** Judged by the signed bytes and not the media type, since curl calls JSON a form too. No JSON begins so. */
export function payloadOf({ bytes }: Delivery): Buffer {
  if (bytes.toString("latin1", 0, "payload=".length) !== "payload=") return bytes;
  return Buffer.from(new URLSearchParams(bytes.toString()).get("payload") ?? "");
}
