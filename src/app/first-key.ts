import { addKey, findKey, newKeyText } from "../access/keys.ts";
import { DEFAULT_TENANT, ensureTenant } from "../access/tenants.ts";
import { newId } from "../base/ids.ts";
import { Secret } from "../base/secret.ts";
import type { App } from "./app.ts";

/** Sees to it that the server has an admin key. Returns one that had to be made, which is shown this once. */
export async function ensureFirstKey({ store }: App, token: string | undefined): Promise<Secret | undefined> {
  const about = {
    id: `key_${newId()}`,
    created_by: "PADDOCK_TOKEN",
    tenant: DEFAULT_TENANT,
    name: "first",
    roles: ["admin" as const],
    expires_at: null,
  };
  await ensureTenant(store, DEFAULT_TENANT);
  if (token !== undefined) {
    const text = new Secret(token);
    if (!(await findKey(store, text))) await addKey(store, about, text);
    return undefined;
  }
  if (await store.selectFrom("keys").select("id").executeTakeFirst()) return undefined;
  const made = newKeyText();
  await addKey(store, about, made);
  return made;
}
