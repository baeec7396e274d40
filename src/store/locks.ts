import { setTimeout as sleep } from "node:timers/promises";
import { asHostFault, errorMessage } from "../base/errors.ts";
import { isRunning, processName } from "../base/processes.ts";
import type { Store } from "./store.ts";

const RETRY_MS = 1000;
const WAIT_MS = 30_000;
const POLL_MS = 50;

export interface Lock {
  /** It was taken over from a process that died holding it. */
  readonly wasAbandoned: boolean;
  release(): Promise<void>;
}

/** Whether a running process holds the lock. One left by a dead process holds up nobody. */
export async function isLocked(store: Store, name: string): Promise<boolean> {
  const row = await store.selectFrom("locks").select("owner").where("name", "=", name).executeTakeFirst();
  return row !== undefined && isRunning(row.owner);
}

/** The names that begin with `prefix` and were left by a dead process. */
export async function abandonedLocks(store: Store, prefix: string): Promise<string[]> {
  const rows = await store.selectFrom("locks").selectAll().where("name", "like", `${prefix}%`).execute();
  const dead = new Set([...new Set(rows.map(({ owner }) => owner))].filter((owner) => !isRunning(owner)));
  return rows.filter(({ owner }) => dead.has(owner)).map(({ name }) => name);
}

/** Takes a lock that spans processes, unless it is held. */
export async function tryLock(store: Store, name: string): Promise<Lock | undefined> {
  const owner = processName();
  const insert = store
    .insertInto("locks")
    .values({ name, owner })
    .onConflict((conflict) => conflict.doNothing());
  const wasFree = (await insert.executeTakeFirst()).numInsertedOrUpdatedRows === 1n;
  const wasAbandoned = !wasFree && (await takeOver(store, name, owner));
  if (!wasFree && !wasAbandoned) return undefined;
  return { wasAbandoned, release: () => release(store, name) };
}

/** For a lock that is only ever held briefly. It throws `ifStuck` if the lock does not come free. */
export async function withLock<T>(
  store: Store,
  name: string,
  ifStuck: Error,
  use: () => Promise<T>,
): Promise<T> {
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const lock = await tryLock(store, name);
    if (lock) return use().finally(() => lock.release());
  }
  throw ifStuck;
}

/** If the store cannot be written, a process that lives on keeps trying. The lock lapses when it ends. */
async function release(store: Store, name: string): Promise<void> {
  try {
    await store.deleteFrom("locks").where("name", "=", name).execute();
  } catch (error) {
    if (asHostFault(error) || /locked|busy/i.test(errorMessage(error)))
      setTimeout(() => release(store, name), RETRY_MS).unref();
  }
}

async function takeOver(store: Store, name: string, owner: string): Promise<boolean> {
  return store.transaction().execute(async (transaction) => {
    if (await isLocked(transaction, name)) return false;
    await transaction.deleteFrom("locks").where("name", "=", name).execute();
    await transaction.insertInto("locks").values({ name, owner }).execute();
    return true;
  });
}
