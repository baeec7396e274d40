import { setTimeout as sleep } from "node:timers/promises";

/** Fails with the signal's own reason, where Node's would wrap it. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}
