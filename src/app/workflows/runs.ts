import { findApprovals, isOpen } from "../../approvals/records.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import { suggest } from "../../base/wording.ts";
import { findSession, requestCancel } from "../../sessions/records.ts";
import type { Alongside } from "../../store/store.ts";
import { hasEnded, type RunRecord, readRun } from "../../workflows/embedded/records.ts";
import { addSignal } from "../../workflows/embedded/signals.ts";
import type { App } from "../app.ts";
import { recordAlone, recordBefore } from "../audit/record.ts";
import { answerApproval } from "../sessions/approvals.ts";

/** By its id, or a start of it that nothing else shares. */
export async function findRun({ store }: App, idOrPrefix: string): Promise<RunRecord> {
  const remedy = "Run `paddock workflow list` to see the runs.";
  const { id } = await findSession(store, idOrPrefix, { noun: "run", remedy });
  const run = await readRun(store, id);
  if (!run) throw new PaddockError("usage", `Session ${id} is not a workflow's run.`, remedy);
  return run;
}

/** It is kept until a step waits for it. */
export async function sendSignal(
  app: App,
  run: RunRecord,
  name: string,
  payload: Json,
  alongside?: Alongside<number>,
): Promise<number> {
  requireOpen(run);
  await recordBefore(app, { kind: "signal_sent", project: run.project, session: run.id, name });
  return addSignal(app.store, run.id, app.redactor.text(name), app.redactor.value(payload), alongside);
}

/** Whoever holds the run, or next does, stops its steps. To ask again changes nothing, but for `compensate`. */
export async function requestRunCancel(app: App, run: RunRecord, compensate = true): Promise<void> {
  const { id, project } = run;
  requireOpen(run);
  await app.store.transaction().execute(async (transaction) => {
    // A request that came just after the end would cancel a later retry.
    if (hasEnded(await findSession(transaction, id))) return;
    await requestCancel(transaction, id);
    if (!compensate)
      await transaction.updateTable("runs").set({ skip_compensation: 1 }).where("id", "=", id).execute();
  });
  await recordAlone(app, { kind: "cancel_requested", project, session: id, details: { compensate } });
}

/** The third answer to whether an interrupted step should run again: no, and go on without it. */
export async function skipStep(app: App, run: RunRecord, step: string) {
  const open = (await findApprovals(app.store, { session: run.id, unused: true })).filter(isOpen);
  const asked = open.map(({ approval }) => approval).filter(({ kind }) => kind === "repeat");
  const approval = asked.find(({ name }) => name === step);
  if (approval) return answerApproval(app, approval.id, { verdict: "denied", skip: true });
  const message = `Run ${run.id} is not asking whether to repeat a step ${step}.`;
  const steps = asked.map(({ name }) => name);
  throw new Problem("conflict", message, suggest(step, steps));
}

function requireOpen(run: RunRecord): void {
  if (hasEnded(run))
    throw new Problem("conflict", `Run ${run.id} has ended as ${run.status}.`, "Start a new run.");
}
