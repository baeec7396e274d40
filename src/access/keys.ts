import { randomBytes } from "node:crypto";
import * as z from "zod";
import { newId } from "../base/ids.ts";
import { Problem } from "../base/problem.ts";
import { Secret } from "../base/secret.ts";
import { sha256 } from "../base/sha256.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type Caller, ROLES } from "./roles.ts";
import { ensureTenant } from "./tenants.ts";

const KEY_BYTES = 32;

export const rolesSchema = z.array(z.enum(ROLES)).min(1);

export interface Key extends Omit<Tables["keys"], "hash" | "roles"> {
  roles: z.infer<typeof rolesSchema>;
}

export type NewKey = Pick<Key, "tenant" | "name" | "roles" | "expires_at">;

function toKey({ hash: _, roles, ...row }: Tables["keys"]): Key {
  return { ...row, roles: rolesSchema.parse(JSON.parse(roles)) };
}

export function newKeyText(): Secret {
  return new Secret(`pdk_${randomBytes(KEY_BYTES).toString("base64url")}`);
}

/** Only the text's hash is kept. */
export async function addKey(store: Store, about: NewKey, text: Secret): Promise<Key> {
  await ensureTenant(store, about.tenant);
  const row = {
    ...about,
    id: `key_${newId()}`,
    hash: sha256(text.reveal()),
    roles: JSON.stringify(about.roles),
    created_at: new Date().toISOString(),
    revoked_at: null,
    last_used_at: null,
  };
  await store.insertInto("keys").values(row).execute();
  return toKey(row);
}

export async function findKey(store: Store, text: Secret): Promise<Key | undefined> {
  const query = store.selectFrom("keys").selectAll().where("hash", "=", sha256(text.reveal()));
  const row = await query.executeTakeFirst();
  return row && toKey(row);
}

/** The store is asked each time, so that a revocation by any process holds at once. */
export async function authenticate(store: Store, text: Secret): Promise<Caller> {
  const key = await findKey(store, text);
  const refuse = (why: string) => new Problem("unauthenticated", `The key ${why}.`, "Ask for a new one.");
  if (!key) throw refuse("is not known to this server");
  if (key.revoked_at) throw refuse(`was revoked at ${key.revoked_at}`);
  if (key.expires_at && key.expires_at <= new Date().toISOString())
    throw refuse(`expired at ${key.expires_at}`);
  return { tenant: key.tenant, roles: key.roles, actor: key.id };
}
