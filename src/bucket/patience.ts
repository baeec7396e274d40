// How long work waits for the bucket. It holds for every request beneath the work, so that no caller can forget one.
import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../base/limits.ts";
import type { Serial } from "../base/serial.ts";
import { type Bucket, type BucketError, isOutage } from "./bucket.ts";

const LOOK_MS = 1000;

export interface Patience {
  /** From then on the work goes on only while the bucket answers, since even a cancelled turn has files to store. */
  isStopped(): Promise<boolean>;
  /** Before the first repetition. */
  onOutage?(): void;
}

const waits = new AsyncLocalStorage<{ giveUp: AbortSignal | undefined }>();

/** Aborted, with the outage as its reason, when the calling work gives up on the bucket. */
export function giveUpSignal(): AbortSignal | undefined {
  return waits.getStore()?.giveUp;
}

/** Repeats `step` for as long as an outage lasts, with none of its locks held in between. If stopped, it throws that. */
export async function outlast<T>(bucket: Bucket, patience: Patience, step: () => Promise<T>): Promise<T> {
  const [giveUp, over] = [new AbortController(), new AbortController()];
  setMaxListeners(0, giveUp.signal);
  const wait: { giveUp: AbortSignal | undefined } = { giveUp: giveUp.signal };
  outageOnceStopped(bucket, patience, over.signal).then(
    (outage) => giveUp.abort(outage),
    () => {},
  );
  try {
    for (let isFirst = true; ; isFirst = false) {
      try {
        return await waits.run(wait, step);
      } catch (error) {
        if (!isOutage(error) || (await patience.isStopped())) throw error;
        if (isFirst) patience.onOutage?.();
        await sleep(LOOK_MS);
      }
    }
  } finally {
    // A timer or a process that the step started lives on in its context.
    wait.giveUp = undefined;
    over.abort();
  }
}

/** For what is tried again later anyway, and must hold nothing up meanwhile. */
export function whileReachable<T>(bucket: Bucket | undefined, step: () => Promise<T>): Promise<T> {
  return bucket ? outlast(bucket, { isStopped: async () => true }, step) : step();
}

/** As `serial.run`, but work that gives up leaves the line, where one before it may wait for much longer. */
export function inLine<T>(serial: Serial, key: string, step: () => Promise<T>): Promise<T> {
  const signal = giveUpSignal();
  return new Promise((resolve, reject) => {
    const leave = () => reject(signal?.reason);
    signal?.throwIfAborted();
    signal?.addEventListener("abort", leave);
    const begin = () => {
      signal?.removeEventListener("abort", leave);
      signal?.throwIfAborted();
      return step();
    };
    serial.run(key, begin).then(resolve, reject);
  });
}

async function outageOnceStopped(
  bucket: Bucket,
  patience: Patience,
  over: AbortSignal,
): Promise<BucketError> {
  for (;;) {
    await sleep(LOOK_MS, undefined, { signal: over });
    try {
      if (!(await patience.isStopped())) continue;
      await bucket.check(AbortSignal.any([over, AbortSignal.timeout(LIMITS.bucketLookSeconds * 1000)]));
    } catch (error) {
      if (isOutage(error)) return error;
    }
  }
}
