import type { IncomingMessage } from "node:http";
import { findSignIn } from "../../access/sign-ins.ts";
import type { Service } from "../../app/service/service.ts";
import { Secret } from "../../base/secret.ts";
import { cookiesOf } from "./cookies.ts";
import { requireOwnOrigin } from "./origin.ts";

const PROOF_HEADER = "x-paddock-proof";

/** The sign-in of a request. Nothing if it brings neither half of one, and a refusal unless it brings both. */
export async function signInOf({ app, settings }: Service, request: IncomingMessage) {
  const given = request.headers[PROOF_HEADER];
  const cookies = cookiesOf(request);
  if (given === undefined && cookies.length === 0) return undefined;
  requireOwnOrigin(request, settings.public_url);
  if (given === undefined) return undefined;
  const proof = new Secret(String(given));
  return { proof, ...(await findSignIn(app.store, proof, cookies)) };
}
