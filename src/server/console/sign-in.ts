import * as z from "zod";
import { callerOf, findKey, requireActive } from "../../access/keys.ts";
import { keyOfTicket } from "../../access/tickets.ts";
import { CONSOLE_PATH } from "../../app/access/console-url.ts";
import { signIn, signOut } from "../../app/access/sign-in.ts";
import { checked } from "../../app/api/perform.ts";
import { section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { Secret } from "../../base/secret.ts";
import type { Exchange, ServerParts } from "../exchange.ts";
import { STRANGERS } from "../json-body.ts";
import { sendJson } from "../send.ts";
import { clearingCookie, cookieNameAt, settingCookie } from "./cookies.ts";
import { pageOrigin, requireOwnOrigin } from "./origin.ts";
import { signInOf } from "./signed-in.ts";

export const SIGN_IN_ROUTE = `${CONSOLE_PATH}sign-in`;
export const SIGN_OUT_ROUTE = `${CONSOLE_PATH}sign-out`;

/** What is pasted often has a space or a line break at its end. */
const credential = z.string().trim().min(1).max(LIMITS.tokenCharacters);

const signInBody = section({ key: credential.optional(), ticket: credential.optional() }).refine(
  ({ key, ticket }) => (key === undefined) !== (ticket === undefined),
  "Give either key or ticket",
);

export async function answerSignIn(parts: ServerParts, exchange: Exchange): Promise<void> {
  const { service, bodies, doorkeeper } = parts;
  const { request, response } = exchange;
  const { store } = service.app;
  requireOwnOrigin(request, service.settings.public_url);
  const body = checked(signInBody, (await bodies.read(request, STRANGERS)) ?? {});
  await doorkeeper.ready;
  const ticket = body.ticket === undefined ? undefined : new Secret(body.ticket);
  const key = ticket
    ? await keyOfTicket(store, ticket)
    : requireActive(await findKey(store, new Secret(body.key ?? "")));
  exchange.caller = callerOf(key);
  await doorkeeper.limitRate(exchange.caller);
  const { cookie, proof, expires_at } = await signIn(service.appFor(exchange.caller), key, ticket);
  const name = cookieNameAt(pageOrigin(request));
  const seconds = Math.ceil((Date.parse(expires_at) - Date.now()) / 1000);
  response.setHeader("set-cookie", settingCookie({ name, value: cookie }, seconds));
  sendJson(response, 200, { proof: proof.reveal(), expires_at });
}

/** It is under no rate limit, so that a busy project can still be left. */
export async function answerSignOut({ service }: ServerParts, exchange: Exchange): Promise<void> {
  const found = await signInOf(service, exchange.request);
  if (!found) throw new Problem("unauthenticated", "The request has no sign-in.", "There is nothing to end.");
  exchange.caller = callerOf(found.key);
  await signOut(service.appFor(exchange.caller), found.key, found.proof);
  exchange.response.writeHead(204, { "set-cookie": clearingCookie(found.cookie) }).end();
}
