import { keyById, listKeys, requireActive } from "../../access/keys.ts";
import { type Person, readCap, writeCap } from "../../access/people.ts";
import { type Caller, permissionsOf } from "../../access/roles.ts";
import { dayOf } from "../../base/day.ts";
import { notFound } from "../../base/problem.ts";
import { sumUsage } from "../../budget/report.ts";
import type { Store } from "../../store/store.ts";
import { changeAccess } from "../access/change-access.ts";
import type { App } from "../app.ts";

/** As the API and `--json` give it. */
export interface PersonReport {
  name: string;
  project: string;
  daily_cost_usd: number | null;
  spent_today_usd: number;
}

export async function personOf(store: Store, { tenant, actor }: Caller): Promise<Person> {
  return { tenant, person: requireActive(await keyById(store, actor)).name };
}

export async function reportPerson(store: Store, who: Person): Promise<PersonReport> {
  const day = dayOf(Date.now());
  const [today] = await sumUsage(store, [], { project: who.tenant, person: who.person, since: day });
  return {
    name: who.person,
    project: who.tenant,
    daily_cost_usd: await readCap(store, who),
    spent_today_usd: today?.cost_usd ?? 0,
  };
}

/** Those who have, or have had, a key that may use the gateway. */
export async function reportPeople(store: Store, tenant?: string): Promise<PersonReport[]> {
  const keys = (await listKeys(store, tenant)).filter(({ roles }) =>
    permissionsOf(roles).includes("gateway"),
  );
  const people = new Map(keys.map(({ tenant, name }) => [`${tenant} ${name}`, { tenant, person: name }]));
  const reports: PersonReport[] = [];
  for (const [, who] of [...people].sort(([a], [b]) => (a < b ? -1 : 1))) {
    reports.push(await reportPerson(store, who));
  }
  return reports;
}

/** A mistyped name is an error, or whoever was meant would go on without a cap. */
export async function changeCap(app: App, who: Person, cap: number | null): Promise<PersonReport> {
  const keys = await listKeys(app.store, who.tenant);
  if (!keys.some(({ name }) => name === who.person)) throw notFound("key named", who.person);
  await setCap(app, who, cap);
  return reportPerson(app.store, who);
}

export function setCap(app: App, who: Person, cap: number | null): Promise<void> {
  const about = { tenant: who.tenant, name: who.person, details: { daily_cost_usd: cap } };
  return changeAccess(app, { kind: "cap_set", ...about }, () => writeCap(app.store, who, cap));
}
