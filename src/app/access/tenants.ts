import {
  type Allowance,
  LOCAL_TENANT,
  readTenant,
  requireServedName,
  type Tenant,
  writeTenant,
} from "../../access/tenants.ts";
import { dayOf } from "../../base/day.ts";
import { PaddockError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { suggest } from "../../base/wording.ts";
import { sumUsage } from "../../budget/report.ts";
import type { PolicyFile } from "../../policy/schema.ts";
import type { App } from "../app.ts";
import { refuseSecrets } from "../secrets/refuse-secrets.ts";
import { changeAccess } from "./change-access.ts";
import { requireAllowedSecrets } from "./tenant-rules.ts";

export async function tenantNames({ store }: App): Promise<string[]> {
  const served = store.selectFrom("tenants").select("name").where("name", "!=", LOCAL_TENANT);
  return (await served.orderBy("name").execute()).map(({ name }) => name);
}

/** For the operator, who may know of every project. */
export async function findTenant(app: App, name: string): Promise<Tenant> {
  requireServedName(name);
  const names = await tenantNames(app);
  if (names.includes(name)) return readTenant(app.store, name);
  const remedy = names.length > 0 ? suggest(name, names) : "Make one with `paddock keys create`.";
  throw new PaddockError("usage", `There is no project "${name}".`, remedy);
}

/** `policy` has passed `tenantPolicySchema`. It holds from each session's next turn. */
export async function setPolicy(app: App, tenant: string, policy: PolicyFile): Promise<void> {
  refuseSecrets(app, "policy", policy);
  const secrets = policy.network?.credentials?.map(({ secret }) => secret);
  await requireAllowedSecrets(app, { tenant }, secrets);
  const details = { sections: Object.keys(policy), sha256: sha256(JSON.stringify(policy)) };
  const write = () => writeTenant(app.store, tenant, "policy", policy);
  await changeAccess(app, { kind: "policy_set", tenant, name: tenant, details }, write);
}

export async function setAllowance(app: App, tenant: string, allowance: Allowance): Promise<void> {
  const write = () => writeTenant(app.store, tenant, "allowance", allowance);
  await changeAccess(app, { kind: "allowance_set", tenant, name: tenant, details: allowance }, write);
}

/** As the API and `--json` give it. */
export async function showTenant({ store }: App, { name, allowance, created_at }: Tenant) {
  const {
    daily_cost_usd = null,
    requests_per_minute = null,
    secrets = [],
    bucket_read,
    bucket_write,
  } = allowance;
  const day = dayOf(Date.now());
  const [spent] = await sumUsage(store, [], { project: name, since: day, until: day });
  return {
    name,
    allowance: { daily_cost_usd, requests_per_minute, secrets, bucket_read, bucket_write },
    today: { day, cost_usd: spent?.cost_usd ?? 0 },
    created_at,
  };
}
