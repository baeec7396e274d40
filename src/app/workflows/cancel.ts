import { setTimeout as sleep } from "node:timers/promises";
import { PaddockError } from "../../base/errors.ts";
import { hasEnded, type RunRecord } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";
import { STOP_WAIT_MS } from "../sessions/sessions.ts";
import { HeldElsewhere, type LocalOptions, takeUp } from "./local.ts";
import { resumptionOf } from "./resumption.ts";
import { findRun, requestRunCancel } from "./runs.ts";

const POLL_MS = 100;

/** Returns when the run has ended, or a compensation can only wait. If nobody holds it, it compensates here. */
export async function cancelLocally(
  app: App,
  asked: RunRecord,
  options: LocalOptions & { compensate?: boolean },
): Promise<void> {
  await requestRunCancel(app, asked, options.compensate);
  for (const deadline = Date.now() + STOP_WAIT_MS; ; await sleep(POLL_MS)) {
    const run = await findRun(app, asked.id);
    const { isHeld } = await resumptionOf(app, run);
    if (!isHeld && hasEnded(run)) return;
    if (!isHeld && (await tookUp(app, run, options))) return;
    if (options.signal.aborted) throw notYet(run, "cancelled");
    if (isHeld && run.cancel_requested && Date.now() > deadline) throw notYet(run, "failed");
  }
}

async function tookUp(app: App, run: RunRecord, options: LocalOptions): Promise<boolean> {
  try {
    await takeUp(app, run, options);
    return true;
  } catch (error) {
    if (error instanceof HeldElsewhere) return false;
    throw error;
  }
}

function notYet({ id }: RunRecord, kind: "cancelled" | "failed"): PaddockError {
  const remedy = `The request stands. Follow it with \`paddock workflow status ${id} --watch\`.`;
  return new PaddockError(kind, `Run ${id} was asked to stop, and has not yet.`, remedy);
}
