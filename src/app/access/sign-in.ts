import { type Key, requireActive } from "../../access/keys.ts";
import { addSignIn, removeSignIn } from "../../access/sign-ins.ts";
import { addTicket, spendTicket } from "../../access/tickets.ts";
import type { Secret } from "../../base/secret.ts";
import type { App } from "../app.ts";
import { recordAlone } from "../audit/record.ts";
import { changeAccess } from "./change-access.ts";
import { consoleUrl } from "./console-url.ts";

/** With a ticket, this spends it. */
export function signIn(app: App, key: Key, ticket: Secret | undefined) {
  const details = { name: key.name, with: ticket ? "link" : "key" };
  return changeAccess(app, { kind: "signed_in", tenant: key.tenant, name: key.id, details }, async () => {
    if (ticket) await spendTicket(app.store, ticket);
    return addSignIn(app.store, key);
  });
}

/** A trail that cannot be written keeps nobody signed in. */
export async function signOut(app: App, key: Key, proof: Secret): Promise<void> {
  await removeSignIn(app.store, proof);
  await recordAlone(app, {
    kind: "signed_out",
    tenant: key.tenant,
    name: key.id,
    details: { name: key.name },
  });
}

/** The ticket is in the fragment, which a browser sends to no server or proxy. */
export async function createLink(app: App, key: Key, serverUrl: string) {
  const { id, tenant, name } = requireActive(key);
  const entry = { kind: "link_created" as const, tenant, name: id, details: { name } };
  const { ticket, expires_at } = await changeAccess(app, entry, () => addTicket(app.store, key));
  return { link: consoleUrl(serverUrl, `#ticket=${ticket.reveal()}`), expires_at };
}
