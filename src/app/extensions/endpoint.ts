import type { EndpointFields } from "../../agents/endpoint.ts";
import { type Destination, destinationOf } from "../../base/addresses.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Endpoint } from "../../gateway/web/fetch.ts";
import { mayHearInPlain } from "../../policy/network/plain-text.ts";
import { authHeader } from "../secrets/auth-header.ts";
import type { Planning } from "./plan.ts";
import { writtenSecrets } from "./written-secrets.ts";

/** Finds the credential of a remote server or an HTTP tool. `subject` begins a sentence about that. */
export function planEndpoint(
  { app, prepared }: Planning,
  subject: string,
  { url, headers = {}, auth }: EndpointFields & { url: string },
): Endpoint & { destination: Destination } {
  const destination = destinationOf(url) as Destination;
  for (const { secret } of writtenSecrets({ url, headers })) app.redactor.add(secret);
  if (!auth) return { url, destination, headers };
  if (new URL(url).protocol === "http:" && !mayHearInPlain(prepared.policy, destination)) {
    throw new PaddockError(
      "refused",
      `${subject} would send ${auth.secret} to ${destination.host} unencrypted.`,
      "Use https. Plain http is only for this machine, or a private host that network.allow names exactly.",
    );
  }
  const { header, value } = authHeader(app, auth, { subject, use: "be sent by a tool" });
  return { url, destination, headers, credential: { header, value } };
}
