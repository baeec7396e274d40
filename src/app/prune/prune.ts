import { DAY_MS, dayOf } from "../../base/day.ts";
import { errorText } from "../../base/errors.ts";
import { isShared } from "../../store/shared.ts";
import { shrinkStore } from "../../store/sqlite-upkeep.ts";
import { pruneSnapshots } from "../../tools/skills/snapshots.ts";
import type { App } from "../app.ts";
import type { Settings } from "../service/settings.ts";
import { chargeCrashedCalls } from "../sessions/usage.ts";
import type { Pruning } from "./pruning.ts";
import { type Kept, pruneSessions } from "./sessions.ts";
import { pruneTrail } from "./trail.ts";

/** What is older than each of these times goes. Without one, all of that kind stays. */
export interface Cutoffs {
  sessions_before?: string;
  audit_before?: string;
}

export interface Pruned extends Cutoffs {
  removed: string[];
  kept: Kept[];
  audit_entries_removed: number;
  /** The store has free space that only a rewrite gives back. */
  needs_rewrite: boolean;
  /** Why the trail was not pruned, or the store not shrunk. */
  error?: string;
}

export function cutoffsOf({ retention_days, audit_retention_days }: Settings): Cutoffs {
  const ago = (days: number) => Date.now() - days * DAY_MS;
  const cutoffs: Cutoffs = {};
  if (retention_days) cutoffs.sessions_before = new Date(ago(retention_days)).toISOString();
  // By whole days, since each cut costs a reading of the whole trail.
  if (audit_retention_days) cutoffs.audit_before = `${dayOf(ago(audit_retention_days))}T00:00:00.000Z`;
  return cutoffs;
}

export async function prune(app: App, cutoffs: Cutoffs, pruning: Pruning): Promise<Pruned> {
  const { sessions_before, audit_before } = cutoffs;
  const { dryRun, signal } = pruning;
  const pruned: Pruned = {
    ...cutoffs,
    removed: [],
    kept: [],
    audit_entries_removed: 0,
    needs_rewrite: false,
  };
  if (sessions_before) {
    if (!dryRun) await closeOldAccounts(app, sessions_before);
    Object.assign(pruned, await pruneSessions(app, sessions_before, pruning));
  }
  await finishing(pruned, signal, async () => {
    if (audit_before) pruned.audit_entries_removed = await pruneTrail(app, audit_before, pruning);
  });
  await finishing(pruned, signal, async () => {
    if (!dryRun) await pruneSnapshots(app.host.home);
  });
  await finishing(pruned, signal, async () => {
    // PostgreSQL's own vacuum makes the space ready for use again.
    if (!dryRun && !isShared(app.store)) pruned.needs_rewrite = !(await shrinkStore(app.store, signal));
  });
  return pruned;
}

/** For a step after sessions have gone. Its failure is told with them, since to throw would hide which they were. */
export async function finishing(
  pruned: Pruned,
  signal: AbortSignal,
  step: () => Promise<void>,
): Promise<void> {
  if (signal.aborted) return;
  await step().catch((thrown) => {
    if (!signal.aborted) pruned.error ??= errorText(thrown);
  });
}

/** No cap reads a day that is over. A day's accounts begin with its date, and so sort before all others. */
async function closeOldAccounts(app: App, before: string): Promise<void> {
  // Or those calls would open their accounts again.
  await chargeCrashedCalls(app);
  await app.store
    .deleteFrom("accounts")
    .where("name", "<", dayOf(Date.parse(before)))
    .execute();
}
