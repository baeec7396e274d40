// Which workers there are. Each holds a lock, so the store says when one is gone.
import { abandonedLocks, forgetLocks, heldLocks, type Lock, tryLock } from "../../../store/locks.ts";
import type { Store } from "../../../store/store.ts";
import type { Service } from "../../service/service.ts";

const PREFIX = "worker ";
const SIGN_AGAIN_MS = 60_000;

/** Puts this worker on the roll, until it begins to drain. */
export async function enrol(service: Service, queue: string): Promise<void> {
  const { app, settings, closing, closers } = service;
  let lock: Lock | undefined;
  const sign = async () => {
    lock = (await tryLock(app.store, `${PREFIX}${settings.max_turns} ${queue}`)) ?? lock;
  };
  const leave = async () => lock?.release();
  await sign();
  // One that was cut off from the store for long has been struck off.
  service.every(SIGN_AGAIN_MS, sign);
  closing.addEventListener("abort", leave);
  closers.push(leave);
}

/** Each with its own task queue, and how many turns it runs at once. */
export async function livingWorkers(store: Store): Promise<Array<{ queue: string; slots: number }>> {
  return (await heldLocks(store, PREFIX)).map((name) => {
    const [slots, ...queue] = name.slice(PREFIX.length).split(" ");
    return { queue: queue.join(" "), slots: Number(slots) };
  });
}

export async function slotsOfWorkers(store: Store): Promise<number> {
  return (await livingWorkers(store)).reduce((sum, { slots }) => sum + slots, 0);
}

/** The name of a worker that was killed is never taken again, and would stay for ever. */
export async function forgetDeadWorkers(store: Store): Promise<void> {
  await forgetLocks(store, await abandonedLocks(store, PREFIX));
}
