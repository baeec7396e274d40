// The saved home may have gone on after its backup, so a restored one takes up no old work by itself.
import { PaddockError } from "../../base/errors.ts";
import { Session, type SessionOptions } from "../../sessions/session.ts";
import type { Store } from "../../store/store.ts";
import { OPEN_STATUSES, selectRuns, takeCancel } from "../../workflows/embedded/records.ts";
import { resultOf } from "../workflows/ending.ts";

const RESTORED = {
  message: "The run was restored from a backup, and may have gone further after that was made.",
  remedy: "Check what it did. A resume, or a cancellation that compensates, would do that again.",
};

/** Returns how many there are. */
export async function pauseOpenRuns(options: SessionOptions): Promise<number> {
  const open = await selectRuns(options.store).where("status", "in", OPEN_STATUSES).execute();
  for (const { id } of open) {
    const session = await Session.hold(options, id);
    await pause(session).finally(() => session.release());
  }
  return open.length;
}

async function pause(session: Session): Promise<void> {
  const { id, log } = session;
  const error = new PaddockError("cancelled", RESTORED.message, RESTORED.remedy);
  // Whoever follows the run stops at a result.
  const result = await resultOf({ session }, { status: "paused", error });
  await log.batch.commit(async (transaction) => {
    log.appendIn(transaction, result);
    // A server takes up even a paused run to cancel it.
    await takeCancel(transaction, id);
    await transaction.updateTable("sessions").set({ status: "paused" }).where("id", "=", id).execute();
    const stalled = JSON.stringify(RESTORED);
    await transaction.updateTable("runs").set({ stalled }).where("id", "=", id).execute();
  });
}

/** A tick that looks missed may have had its run. */
export async function passOverTicks(store: Store): Promise<void> {
  await store.updateTable("triggers").set({ since: new Date().toISOString() }).execute();
}
