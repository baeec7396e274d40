import * as z from "zod";
import { plainName, variableName } from "../base/config/fields.ts";
import { notFound, Problem } from "../base/problem.ts";
import type { Layer } from "../policy/policy.ts";
import { dollars, type PolicyFile, policySchema } from "../policy/schema.ts";
import { storedLayer } from "../policy/stored-layer.ts";
import type { Store } from "../store/store.ts";

// Users call a tenant a project. In the code, a project is always a folder.

/** The one that `PADDOCK_TOKEN` starts in. */
export const DEFAULT_TENANT = "default";
/** That of `Paddock.open()`, whose sessions may be in any folder. No key can belong to it. */
export const LOCAL_TENANT = "local";

/** The operator's own projects, which alone get the secrets and folders of the host that the operator's files grant. */
export function isOperators(tenant: string): boolean {
  return tenant === DEFAULT_TENANT || tenant === LOCAL_TENANT;
}

/** What the operator allows a project. No key can change it. */
const allowanceSchema = z.object({
  daily_cost_usd: dollars.optional(),
  requests_per_minute: z.number().int().positive().optional(),
  /** The vault's secrets that its definitions may name. */
  secrets: z.array(variableName).optional(),
  /** The prefixes of the bucket within which its definitions may have folders: to read, and also to write. */
  bucket_read: z.array(z.string()).optional(),
  bucket_write: z.array(z.string()).optional(),
});

export type Allowance = z.infer<typeof allowanceSchema>;

export interface Tenant {
  name: string;
  policy: PolicyFile;
  allowance: Allowance;
  created_at: string;
}

/** Refuses a name that no served project can have. It becomes the name of a folder. */
export function requireServedName(name: string): void {
  if (name === LOCAL_TENANT) {
    const message = `The project "${name}" is that of Paddock.open(), which can reach any folder, so it has no keys or settings.`;
    throw new Problem("invalid_request", message, "Use a project of another name.");
  }
  const fault = plainName.safeParse(name).error?.issues[0]?.message;
  if (fault) {
    const remedy = "Begin it with a letter or a digit, as in team-a.";
    throw new Problem("invalid_request", `A project's name ${fault}.`, remedy);
  }
}

export async function ensureTenant(store: Store, name: string): Promise<void> {
  await store
    .insertInto("tenants")
    .values({ name, policy: null, allowance: "{}", created_at: new Date().toISOString() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function readTenant(store: Store, name: string): Promise<Tenant> {
  const row = await store.selectFrom("tenants").selectAll().where("name", "=", name).executeTakeFirst();
  if (!row) throw notFound("project", name);
  return {
    ...row,
    policy: policySchema.parse(JSON.parse(row.policy ?? "{}")),
    allowance: allowanceSchema.parse(JSON.parse(row.allowance)),
  };
}

/** Without the policy, which costs more to read. */
export async function readAllowance(store: Store, name: string): Promise<Allowance> {
  const query = store.selectFrom("tenants").select("allowance").where("name", "=", name);
  return allowanceSchema.parse(JSON.parse((await query.executeTakeFirstOrThrow()).allowance));
}

export async function writeTenant(store: Store, name: string, part: "policy" | "allowance", value: object) {
  await store.updateTable("tenants").set(part, JSON.stringify(value)).where("name", "=", name).execute();
}

export function tenantLayers({ name, policy, allowance }: Tenant): Layer[] {
  const { daily_cost_usd } = allowance;
  const cap = daily_cost_usd === undefined ? {} : { limits: { daily_cost_usd } };
  const ownSecrets = isOperators(name) ? undefined : (allowance.secrets ?? []);
  return [
    { ...storedLayer("tenant", `the allowance of project ${name}`, cap, { standing: true }), ownSecrets },
    storedLayer("tenant", `the policy of project ${name}`, policy, { standing: true }),
  ];
}
