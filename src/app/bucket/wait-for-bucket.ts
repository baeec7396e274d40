import { PaddockError } from "../../base/errors.ts";
import { type Bucket, isOutage } from "../../bucket/bucket.ts";
import { outlast } from "../../bucket/patience.ts";
import { findSession } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import { unfinishedTurn } from "../../sessions/unfinished-turn.ts";
import { ANOTHER_PROCESS, cancellation } from "../service/turn-errors.ts";

/** Outlasts any outage, unless the signal or a request from another process stops the work. It then throws why. */
export async function waitForBucket<T>(
  bucket: Bucket,
  session: Session,
  signal: AbortSignal,
  step: () => Promise<T>,
): Promise<T> {
  const isStopped = async () => (await reasonToStop(session, signal)) !== undefined;
  const onOutage = () =>
    session.log.warn("The bucket cannot be reached. The work is kept, and waits for it.");
  try {
    return await outlast(bucket, { isStopped, onOutage }, step);
  } catch (error) {
    throw (isOutage(error) && (await reasonToStop(session, signal))) || error;
  }
}

async function reasonToStop({ store, id }: Session, signal: AbortSignal): Promise<PaddockError | undefined> {
  if (signal.aborted) {
    if (signal.reason instanceof PaddockError) return signal.reason;
    return new PaddockError("cancelled", "Cancelled.", "What was done so far is kept.");
  }
  const { kind, cancel_requested } = await findSession(store, id);
  // A cancelled run tells each step itself, and its compensations go on.
  if (!cancel_requested || kind === "workflow") return undefined;
  return cancellation({ actor: (await unfinishedTurn(store, id))?.cancelled_by ?? ANOTHER_PROCESS });
}
