import { setTimeout as sleep } from "node:timers/promises";
import { asHostFault, errorMessage, RESUME_REMEDY } from "../base/errors.ts";
import type { Fence } from "./fence.ts";
import { abandonedAmong, ownerIn } from "./owners.ts";
import { Fenced, InDoubt, isShared, sharingOf } from "./shared.ts";
import type { Store } from "./store.ts";
import type { Tables } from "./tables.ts";

const RETRY_MS = 1000;
const WAIT_MS = 30_000;
const POLL_MS = 50;
/** A statement takes only so many parameters. */
const NAMES_PER_QUERY = 1000;

/** With a machine and a folder, the lock on that copy of a workspace. */
export const COPY_LOCKS = "copy ";

type Row = Tables["locks"];

let holdings = 0;

export interface Lock {
  /** It was taken over from a process that died holding it. */
  readonly wasAbandoned: boolean;
  /** Only in a shared store, where a living process can lose a lock. */
  readonly fence: Fence | undefined;
  release(): Promise<void>;
}

/** Whether a running process holds the lock. One left by a dead process holds up nobody. */
export async function isLocked(store: Store, name: string): Promise<boolean> {
  const rows = await store.selectFrom("locks").select("owner").where("name", "=", name).execute();
  return rows.length > (await abandonedAmong(store, rows)).length;
}

/** The names that begin with `prefix` and were left by a dead process. */
export async function abandonedLocks(store: Store, prefix: string): Promise<string[]> {
  const rows = await store.selectFrom("locks").selectAll().where("name", "like", `${prefix}%`).execute();
  return (await abandonedAmong(store, rows)).map(({ name }) => name);
}

/** The names that begin with `prefix` and that a running process holds. */
export async function heldLocks(store: Store, prefix: string): Promise<string[]> {
  const rows = await store.selectFrom("locks").selectAll().where("name", "like", `${prefix}%`).execute();
  const abandoned = new Set(await abandonedAmong(store, rows));
  return rows.filter((row) => !abandoned.has(row)).map(({ name }) => name);
}

/** Those of `names` that a running process holds. */
export async function heldAmong(store: Store, names: readonly string[]): Promise<Set<string>> {
  const held = new Set<string>();
  for (let from = 0; from < names.length; from += NAMES_PER_QUERY) {
    const some = names.slice(from, from + NAMES_PER_QUERY);
    const rows = await store.selectFrom("locks").selectAll().where("name", "in", some).execute();
    for (const { name } of rows) held.add(name);
    for (const { name } of await abandonedAmong(store, rows)) held.delete(name);
  }
  return held;
}

/** Takes a lock that spans processes, unless it is held. */
export async function tryLock(store: Store, name: string): Promise<Lock | undefined> {
  const mayBeLost = isShared(store);
  // A process that has lost a lock and taken it anew must not write under the old one.
  const row = { name, owner: mayBeLost ? `${ownerIn(store)}/${++holdings}` : ownerIn(store) };
  const insert = store
    .insertInto("locks")
    .values(row)
    .onConflict((conflict) => conflict.doNothing());
  try {
    const wasFree = (await insert.executeTakeFirst()).numInsertedOrUpdatedRows === 1n;
    if (!wasFree && !(await takeOver(store, row))) return undefined;
    const fence = mayBeLost ? fenceFor(store, row) : undefined;
    return { wasAbandoned: !wasFree, fence, release: () => release(store, row, fence) };
  } catch (error) {
    if (error instanceof InDoubt) void release(store, row);
    throw error;
  }
}

function fenceFor(store: Store, { name, owner }: Row): Fence {
  const held = store.selectFrom("locks").select("name").where("name", "=", name).where("owner", "=", owner);
  const message = `This process was cut off from the database, and another has taken over ${name}.`;
  return {
    check: held.compile(),
    refusal: () => new Fenced("failed", message, RESUME_REMEDY),
    isLifted: false,
  };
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
async function release(store: Store, row: Row, fence?: Fence): Promise<void> {
  try {
    const own = store.deleteFrom("locks").where("name", "=", row.name).where("owner", "=", row.owner);
    const { numDeletedRows } = await own.executeTakeFirst();
    if (fence && numDeletedRows === 1n) fence.isLifted = true;
  } catch (error) {
    if (mayPass(store, error)) setTimeout(() => release(store, row, fence), RETRY_MS).unref();
  }
}

/** An operator can mend whatever a database refuses. */
function mayPass(store: Store, error: unknown): boolean {
  const sharing = sharingOf(store);
  if (sharing) return !sharing.isClosed;
  return asHostFault(error) !== undefined || /locked|busy/i.test(errorMessage(error));
}

/** For names that may never be taken again, whose rows would stay for ever. */
export async function forgetLocks(store: Store, names: readonly string[]): Promise<void> {
  for (const name of names) await (await tryLock(store, name))?.release();
}

async function takeOver(store: Store, row: Row): Promise<boolean> {
  return store.transaction().execute(async (transaction) => {
    if (await isLocked(transaction, row.name)) return false;
    await transaction.deleteFrom("locks").where("name", "=", row.name).execute();
    await transaction.insertInto("locks").values(row).execute();
    return true;
  });
}
