// Which snapshot in the bucket is the current one of each folder.
import { newId } from "../base/ids.ts";
import { Problem } from "../base/problem.ts";
import type { Store } from "./store.ts";
import type { Tables } from "./tables.ts";

export type Pointer = Tables["snapshots"];
export type Part = Pointer["part"];

/** The folder of the bucket that every snapshot is beneath. */
export const SNAPSHOTS = "snapshots/";

export const SESSION_PARTS = ["stage", "kept", "records"] as const;

/** It points at an empty folder. Its prefix is new, so no object is ever shared with another folder or project. */
export function newPointer(tenant: string | null | undefined, owner: string | null, part: Part): Pointer {
  return {
    prefix: `${SNAPSHOTS}${tenant ? `projects/${tenant}` : "host"}/${newId(24)}/`,
    owner,
    part,
    generation: 0,
    snapshot: null,
    claim: null,
    staged_files: 0,
    has_ignored: 0,
    needs_sweep: 0,
    updated_at: new Date().toISOString(),
  };
}

export function selectPointers(store: Store, owner: string) {
  return store.selectFrom("snapshots").selectAll().where("owner", "=", owner);
}

export function findPointer(store: Store, owner: string, part: Part): Promise<Pointer | undefined> {
  return selectPointers(store, owner).where("part", "=", part).executeTakeFirst();
}

/** Of two who began from the same generation, the second fails. */
export async function advancePointer(store: Store, from: Pointer, change: Partial<Pointer>): Promise<void> {
  const { numUpdatedRows } = await store
    .updateTable("snapshots")
    .set({ needs_sweep: 1, ...change, generation: from.generation + 1, updated_at: new Date().toISOString() })
    .where("prefix", "=", from.prefix)
    .where("generation", "=", from.generation)
    .executeTakeFirst();
  if (numUpdatedRows === 1n) return;
  const message = "Another process changed or removed these files meanwhile, so nothing was stored.";
  throw new Problem("conflict", message, "Try again.");
}

/** Leaves their objects to the sweep. */
export async function retirePointers(store: Store, owner: string, parts: readonly Part[]): Promise<void> {
  await store
    .updateTable("snapshots")
    .set((row) => ({
      owner: null,
      snapshot: null,
      generation: row("generation", "+", 1),
      needs_sweep: 1,
      updated_at: new Date().toISOString(),
    }))
    .where("owner", "=", owner)
    .where("part", "in", parts)
    .execute();
}
