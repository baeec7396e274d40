import { randomBytes } from "node:crypto";
import * as z from "zod";
import { Problem } from "../base/problem.ts";
import { Secret } from "../base/secret.ts";
import { sha256 } from "../base/sha256.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { type Caller, ROLES } from "./roles.ts";

const KEY_BYTES = 32;
export const KEY_PREFIX = "pdk_";

export const rolesSchema = z.array(z.enum(ROLES)).min(1);

/** Several keys may share one. To the team gateway, they are then one person. */
export const keyName = z
  .string()
  .regex(/^[^\p{C}\p{Zl}\p{Zp}]{1,100}$/u, "must be one line of 1 to 100 characters");

export interface Key extends Omit<Tables["keys"], "hash" | "roles"> {
  roles: z.infer<typeof rolesSchema>;
}

export type NewKey = Pick<Key, "id" | "tenant" | "name" | "roles" | "created_by" | "expires_at">;

export function toKey({ hash: _, roles, ...row }: Tables["keys"]): Key {
  return { ...row, roles: rolesSchema.parse(JSON.parse(roles)) };
}

export function newKeyText(): Secret {
  return new Secret(KEY_PREFIX + randomBytes(KEY_BYTES).toString("base64url"));
}

/** Only the text's hash is kept. */
export async function addKey(store: Store, about: NewKey, text: Secret): Promise<Key> {
  const row = {
    ...about,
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

export function statusOf({ revoked_at, expires_at }: Key): "active" | "revoked" | "expired" {
  if (revoked_at) return "revoked";
  return expires_at && expires_at <= new Date().toISOString() ? "expired" : "active";
}

/** The oldest first. With no tenant, those of all. */
export async function listKeys(store: Store, tenant?: string): Promise<Key[]> {
  const all = store.selectFrom("keys").selectAll().orderBy("created_at").orderBy("id");
  const rows = await (tenant === undefined ? all : all.where("tenant", "=", tenant)).execute();
  return rows.map(toKey);
}

export async function keyById(store: Store, id: string): Promise<Key | undefined> {
  const row = await store.selectFrom("keys").selectAll().where("id", "=", id).executeTakeFirst();
  return row && toKey(row);
}

export async function activeKeys(store: Store, tenant: string): Promise<Key[]> {
  const rows = await store
    .selectFrom("keys")
    .selectAll()
    .where("tenant", "=", tenant)
    .where("revoked_at", "is", null)
    .where((eb) => eb("expires_at", "is", null).or("expires_at", ">", new Date().toISOString()))
    .execute();
  return rows.map(toKey);
}

export async function stampKey(store: Store, id: string, column: "revoked_at" | "last_used_at") {
  const now = new Date().toISOString();
  await store.updateTable("keys").set(column, now).where("id", "=", id).execute();
  return now;
}

/** The store is asked each time, so that a revocation by any process holds at once. */
export async function authenticate(store: Store, text: Secret): Promise<Caller> {
  return callerOf(await findKey(store, text));
}

export function requireActive(key: Key | undefined): Key {
  const refuse = (why: string) => new Problem("unauthenticated", `The key ${why}.`, "Ask for a new one.");
  if (!key) throw refuse("is not known to this server");
  const status = statusOf(key);
  if (status === "revoked") throw refuse(`was revoked at ${key.revoked_at}`);
  if (status === "expired") throw refuse(`expired at ${key.expires_at}`);
  return key;
}

export function callerOf(key: Key | undefined): Caller {
  const { tenant, roles, id } = requireActive(key);
  return { tenant, roles, actor: id };
}
