// In a shared store, a process that was cut off may find that another has taken its lock. It must then write no more.
import type { CompiledQuery, QueryId } from "kysely";
import type { Fenced } from "./shared.ts";
import { executeCompiled } from "./shortcut.ts";
import type { Store } from "./store.ts";

export interface Fence {
  /** Finds a row while the lock is held. It counts only under the write lock. */
  readonly check: CompiledQuery;
  refusal(): Fenced;
  /** Its holder has let the lock go, so what it still writes needs none. */
  isLifted: boolean;
}

const fences = new WeakMap<QueryId, Fence>();

/** The same store, on which every write first passes the fence. */
export function behindFence(store: Store, fence: Fence): Store {
  return store.withPlugin({
    transformQuery({ queryId, node }) {
      fences.set(queryId, fence);
      return node;
    },
    transformResult: async ({ result }) => result,
  });
}

/** Fails the transaction if the lock has been lost. */
export async function passFence(transaction: Store, fence: Fence | undefined): Promise<void> {
  if (!fence || fence.isLifted) return;
  if ((await executeCompiled(transaction, fence.check)).rows.length === 0) throw fence.refusal();
}

export function fenceOf({ queryId }: CompiledQuery): Fence | undefined {
  const fence = fences.get(queryId);
  return fence?.isLifted ? undefined : fence;
}
