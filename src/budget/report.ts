import { toUsd } from "../base/money.ts";
import { familyOf } from "../store/family.ts";
import type { Store } from "../store/store.ts";
import { type Charge, USAGE_SUMS } from "./charges.ts";
import type { Grouping } from "./groupings.ts";

export interface UsageFilter {
  session?: string;
  project?: string;
  person?: string;
  /** Days, both included. */
  since?: string;
  until?: string;
}

type Sums = Record<(typeof USAGE_SUMS)[number], number>;

/** `cost_usd` leaves out the `unpriced_calls`. */
export type UsageRow = Partial<Record<Grouping, string>> & Omit<Sums, "nanousd"> & { cost_usd: number };

/** What was charged, summed for each group. With no grouping there is one row, the total. */
export async function sumUsage(
  store: Store,
  by: readonly Grouping[],
  filter: UsageFilter,
): Promise<UsageRow[]> {
  let query = store
    .selectFrom("usage")
    .select(by)
    .select(({ fn, lit }) =>
      USAGE_SUMS.map((column) => fn.coalesce(fn.sum<number>(column), lit(0)).as(column)),
    );
  if (filter.session) query = query.where("session_id", "in", familyOf(filter.session));
  if (filter.project) query = query.where("project", "=", filter.project);
  if (filter.person) query = query.where("person", "=", filter.person);
  if (filter.since) query = query.where("day", ">=", filter.since);
  if (filter.until) query = query.where("day", "<=", filter.until);
  for (const grouping of by) query = query.groupBy(grouping).orderBy(grouping);
  const rows = await query.execute();
  return rows.map(({ nanousd, ...row }) => ({ ...row, cost_usd: toUsd(nanousd) }));
}

/** One call with no known price makes the cost of the whole unknown. */
export async function sessionUsage(store: Store, session: string): Promise<Charge> {
  const [row] = await sumUsage(store, [], { session });
  const { calls: _, estimated_calls, unpriced_calls, cost_usd, ...tokens } = row as UsageRow;
  return { ...tokens, cost_usd: unpriced_calls > 0 ? null : cost_usd, estimated: estimated_calls > 0 };
}
