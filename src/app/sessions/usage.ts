import { dayOf } from "../../base/day.ts";
import { toUsd } from "../../base/money.ts";
import type { Cap } from "../../budget/account.ts";
import type { Grouping } from "../../budget/groupings.ts";
import { Ledger } from "../../budget/ledger.ts";
import { sumUsage, type UsageFilter, type UsageRow } from "../../budget/report.ts";
import { abandonedReservations, chargeAbandoned } from "../../budget/reservations.ts";
import { abandonedCallEntry } from "../../gate/abandoned-call.ts";
import { dailyAccounts } from "../../gate/accounts.ts";
import type { Policy } from "../../policy/policy.ts";
import { findSession } from "../../sessions/records.ts";
import { findProject, type Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { recordAlone } from "../audit/record.ts";
import { loadPolicy } from "../policy/load.ts";

export interface UsageReport {
  by: readonly Grouping[];
  since?: string;
  until?: string;
  rows: UsageRow[];
  total: UsageRow;
  /** The daily caps that bind a run started here. */
  today: Array<Cap & { spent_usd: number; reserved_usd: number }>;
}

export async function reportUsage(
  app: App,
  by: readonly Grouping[],
  asked: UsageFilter,
): Promise<UsageReport> {
  await chargeCrashedCalls(app);
  const session = asked.session === undefined ? undefined : (await findSession(app.store, asked.session)).id;
  const filter = { ...asked, session };
  const [total] = await sumUsage(app.store, [], filter);
  const rows = await sumUsage(app.store, by, filter);
  return {
    by,
    since: asked.since,
    until: asked.until,
    rows,
    total: total as UsageRow,
    today: await capsToday(app),
  };
}

/** So that a report includes the calls of runs that were killed. */
export async function chargeCrashedCalls(app: App): Promise<void> {
  if ((await abandonedReservations(app.store)).length === 0) return;
  const charged = await app.store.transaction().execute(chargeAbandoned);
  await recordAlone(app, ...charged.map(abandonedCallEntry));
}

async function capsToday(app: App): Promise<UsageReport["today"]> {
  const project = findProject(app.host);
  const { policy } = await loadPolicy(app, project);
  return dailyBalances(app, policy, project, dayOf(Date.now()));
}

export async function dailyBalances(app: App, policy: Policy, project: Project, day: string) {
  const balances = await new Ledger().balances(app.store, dailyAccounts(policy, project, day));
  return balances.map(({ cap, spent, reserved }) => ({
    ...cap,
    spent_usd: toUsd(spent),
    reserved_usd: toUsd(reserved),
  }));
}
