import { LOCAL_TENANT, readTenant, requireServedName, type Tenant } from "../access/tenants.ts";
import { PaddockError } from "../base/errors.ts";
import { suggest } from "../base/wording.ts";
import type { App } from "./app.ts";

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
