import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "kysely";
import * as z from "zod";
import { Problem } from "../../base/problem.ts";
import { suggest } from "../../base/wording.ts";
import { lastSeqOf } from "../../events/last-seq.ts";
import { stepFinished } from "../../events/run-events.ts";
import { type RunRecord, readBundle } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";

export const stepOutputSchema = stepFinished
  .pick({ step: true, attempt: true, kind: true, status: true, output: true, error: true, errors: true })
  .extend({ ended_at: z.string() })
  .meta({ id: "StepOutput" });

export type StepOutput = z.infer<typeof stepOutputSchema>;

const ROWS_PER_SEARCH = 10_000;

/** How a step's last finished attempt ended. The store finds it, so that no other step's output is loaded. */
export async function stepOutput({ store }: App, run: RunRecord, path: string): Promise<StepOutput> {
  const start = JSON.stringify({ type: "step_finished", step: path }).slice(0, -1);
  const finishes = store
    .selectFrom("events")
    .select(["at", "data"])
    .where("session_id", "=", run.id)
    .where("type", "=", "step_finished")
    .where(sql`substr(data, 1, length(${start}))`, "=", start)
    .orderBy("seq", "desc")
    .limit(1);
  for (let seq = await lastSeqOf(store, run.id); seq > 0; seq -= ROWS_PER_SEARCH) {
    const among = finishes.where("seq", "<=", seq).where("seq", ">", seq - ROWS_PER_SEARCH);
    const row = await among.executeTakeFirst();
    if (row) return stepOutputSchema.parse({ ...JSON.parse(row.data), ended_at: row.at });
    await nextTurn();
  }
  const ids = (await readBundle(store, run.id)).root.definition.steps.map(({ id }) => id);
  const [id = ""] = path.split(/[/[:]/, 1);
  const remedy = ids.includes(id) ? "The run's status shows how far each step has got." : suggest(id, ids);
  throw new Problem("not_found", `Run ${run.id} has no finished step "${path}".`, remedy);
}
