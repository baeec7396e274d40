import * as z from "zod";
import { type Key, keyById, keyName, rolesSchema, toKey } from "../../access/keys.ts";
import { type Caller, PERMISSION_NAMES, permissionsOf } from "../../access/roles.ts";
import { section } from "../../base/config/fields.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { dollars } from "../../policy/schema.ts";
import { createKey, revokeKey, showKey } from "../access/keys.ts";
import { rowsByTime } from "../service/lists.ts";
import type { Service } from "../service/service.ts";
import { byId, page, pageOf, pageQuery, timestamp } from "./fields.ts";
import { operation } from "./operation.ts";

const keyResource = z.object({
  id: z.string(),
  project: z.string(),
  status: z.enum(["active", "revoked", "expired"]),
  name: z.string(),
  roles: rolesSchema,
  created_by: z.string().describe("The id of a key, an account on the host, or `PADDOCK_TOKEN`."),
  created_at: z.string(),
  expires_at: z.string().nullable(),
  revoked_at: z.string().nullable(),
  last_used_at: z.string().nullable().describe("To the minute."),
});

async function getKey({ app }: Service, { tenant }: Caller, id: string): Promise<Key> {
  const key = await keyById(app.store, id);
  // A key's text, given by mistake, is not repeated.
  if (key?.tenant !== tenant) throw notFound("key", id.startsWith("key_") ? id : "…");
  return key;
}

/** Otherwise a key that expires could make itself last for ever. */
async function refuseLongerLife({ app }: Service, { actor }: Caller, expiresAt: string | null) {
  const own = (await keyById(app.store, actor))?.expires_at;
  if (!own || (expiresAt !== null && expiresAt <= own)) return;
  const message = `This key expires at ${own}, and cannot make one that outlives it.`;
  throw new Problem("forbidden", message, "Give an expires_at that is no later.", { param: "expires_at" });
}

export const KEY_OPERATIONS = {
  me: operation({
    method: "GET",
    path: "/api/me",
    summary: "Tell a key its project and its roles, and how often quiet streams are kept alive.",
    permission: "identify",
    result: z.object({
      project: z.string(),
      roles: rolesSchema,
      permissions: z.array(z.enum(PERMISSION_NAMES)).describe("What those roles allow."),
      key_id: z.string().nullable(),
      name: z.string().nullable().describe("The key's."),
      expires_at: z.string().nullable(),
      keep_alive_seconds: z.number(),
    }),
    async handle({ service, caller }) {
      const key = await keyById(service.app.store, caller.actor);
      return {
        project: caller.tenant,
        roles: [...caller.roles],
        permissions: permissionsOf(caller.roles),
        key_id: key?.id ?? null,
        name: key?.name ?? null,
        expires_at: key?.expires_at ?? null,
        keep_alive_seconds: service.settings.keep_alive_seconds,
      };
    },
  }),
  listKeys: operation({
    method: "GET",
    path: "/api/keys",
    summary: "List the project's keys, without their text.",
    permission: "administer",
    query: pageQuery,
    result: pageOf(keyResource),
    async handle({ service, caller, query }) {
      const rows = service.app.store.selectFrom("keys").selectAll().where("tenant", "=", caller.tenant);
      const timeOf = async (id: string) => (await getKey(service, caller, id)).created_at;
      const found = await rowsByTime(rows, "created_at", query, timeOf);
      return page(found.map(toKey).map(showKey), query);
    },
  }),
  createKey: operation({
    method: "POST",
    path: "/api/keys",
    summary: "Make a key for this project. Its text is given this once.",
    permission: "administer",
    body: section({
      name: keyName,
      roles: rolesSchema,
      expires_at: timestamp.nullable().default(null).describe("By default, never."),
      daily_cost_usd: dollars
        .optional()
        .describe("Sets the daily cap at the team gateway, for all keys of this name."),
    }),
    result: keyResource.extend({ key: z.string() }),
    status: 201,
    async handle({ service, caller, body }) {
      await refuseLongerLife(service, caller, body.expires_at);
      const wanted = { ...body, tenant: caller.tenant, roles: [...new Set(body.roles)] };
      const { key, text } = await createKey(service.appFor(caller), wanted);
      return { ...showKey(key), key: text.reveal() };
    },
  }),
  revokeKey: operation({
    method: "DELETE",
    path: "/api/keys/{id}",
    summary: "Revoke a key, at once and for good. It stays in the list.",
    permission: "administer",
    params: byId,
    async handle({ service, caller, params }) {
      await revokeKey(service.appFor(caller), await getKey(service, caller, params.id));
    },
  }),
};
