import { setTimeout as sleep } from "node:timers/promises";
import { Serial } from "../base/serial.ts";
import type { Fence } from "./fence.ts";
import { tryLock } from "./locks.ts";
import type { Store } from "./store.ts";

const POLL_MS = 25;
export const ORDER_LOCKS = "order ";

/** In a shared store its lock can be lost. A write that rests on an earlier read must pass the fence, or check again. */
type Step<T> = (fence?: Fence) => Promise<T>;

/** Runs `step` under a lock, for which it waits as long as a living process has it. */
export async function alone<T>(store: Store, name: string, step: Step<T>): Promise<T> {
  for (;;) {
    const lock = await tryLock(store, name);
    if (lock) return step(lock.fence).finally(lock.release);
    await sleep(POLL_MS);
  }
}

/** Runs the steps that share a key one at a time, across all the processes of a store. */
export class SharedSerial extends Serial {
  constructor(private readonly store: Store) {
    super();
  }

  override run<T>(key: string, step: Step<T>): Promise<T> {
    return super.run(key, () => alone(this.store, ORDER_LOCKS + key, step));
  }
}
