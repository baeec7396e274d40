import { addKey, findKey, newKeyText } from "../access/keys.ts";
import { DEFAULT_TENANT } from "../access/tenants.ts";
import { Secret } from "../base/secret.ts";
import type { App } from "./app.ts";

/** Sees to it that the server has an admin key. Returns one that had to be made, which is shown this once. */
export async function ensureFirstKey({ store }: App, token: string | undefined): Promise<Secret | undefined> {
  const about = { tenant: DEFAULT_TENANT, name: "first", roles: ["admin" as const], expires_at: null };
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
