import { sql } from "kysely";
import * as z from "zod";
import type { JsonObject } from "../../base/json.ts";
import type { Store } from "../../store/store.ts";
import type { Bundle } from "../definition/types.ts";

/** What a run was given beside its definition and inputs. Each resume is under these too. */
const runTerms = z.object({
  policy_files: z.array(z.string()),
  caps: z.object({ max_cost_usd: z.number().optional(), max_tokens: z.number().optional() }),
  on_ask: z.enum(["wait", "deny"]).optional(),
  /** What the last command asked to apply. It is only offered again: no resume applies unless it is told to. */
  apply: z.object({ accept: z.array(z.string()) }).optional(),
  /** The key or trigger that started it, if no account on the host did. */
  actor: z.string().optional(),
});

export type RunTerms = z.infer<typeof runTerms>;

/**
 * A session's statuses, and two more: `queued` has yet to be taken up, and `paused` waits for `workflow resume`.
 * One that is `running` with no holder was interrupted.
 */
export const OPEN_STATUSES = ["queued", "running", "waiting", "paused"];

export function hasEnded({ status }: { status: string }): boolean {
  return !OPEN_STATUSES.includes(status);
}

/** Each run with its session's row. */
export function selectRuns(store: Store) {
  return store
    .selectFrom("runs")
    .innerJoin("sessions", "sessions.id", "runs.id")
    .selectAll("sessions")
    .select([
      "workflow",
      "trigger",
      "sandboxed",
      "terms",
      "wake_at",
      "nudges",
      "nudges_seen",
      "skip_compensation",
      "stalled",
    ]);
}

type Row = Awaited<ReturnType<ReturnType<typeof selectRuns>["execute"]>>[number];

export type RunRecord = Omit<Row, "terms"> & { terms: RunTerms };

export function toRun(row: Row): RunRecord {
  return { ...row, terms: runTerms.parse(JSON.parse(row.terms)) };
}

export async function readRun(store: Store, id: string): Promise<RunRecord | undefined> {
  const row = await selectRuns(store).where("runs.id", "=", id).executeTakeFirst();
  return row && toRun(row);
}

export async function readBundle(store: Store, id: string): Promise<Bundle> {
  const row = store.selectFrom("run_starts").select("bundle").where("id", "=", id);
  return JSON.parse((await row.executeTakeFirstOrThrow()).bundle);
}

export async function readInputs(store: Store, id: string): Promise<JsonObject> {
  const row = store.selectFrom("run_starts").select("inputs").where("id", "=", id);
  return JSON.parse((await row.executeTakeFirstOrThrow()).inputs);
}

/** The runs that have something to do, unless a living process holds them already. */
export function selectDue(store: Store) {
  const now = new Date().toISOString();
  return selectRuns(store)
    .where("kind", "=", "workflow")
    .where("status", "in", OPEN_STATUSES)
    .where(({ eb, or, and, ref }) =>
      or([
        eb("status", "in", ["queued", "running"]),
        eb("cancel_requested", "=", 1),
        and([
          eb("status", "=", "waiting"),
          or([eb("wake_at", "<=", now), eb("nudges", ">", ref("nudges_seen"))]),
        ]),
      ]),
    );
}

/** Tells a run that something has come for it. Call it in the transaction that stores that. */
export async function nudge(transaction: Store, runId: string): Promise<void> {
  await transaction.updateTable("runs").set({ nudges: sql`nudges + 1` }).where("id", "=", runId).execute();
}

/** Clears any request to cancel. Returns whether that left the run its compensation. */
export async function takeCancel(transaction: Store, runId: string): Promise<boolean> {
  await transaction.updateTable("sessions").set({ cancel_requested: 0 }).where("id", "=", runId).execute();
  const clearing = transaction.updateTable("runs").set({ skip_compensation: 0 }).where("id", "=", runId);
  return (await clearing.where("skip_compensation", "=", 1).executeTakeFirst()).numUpdatedRows === 0n;
}
