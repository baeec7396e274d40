import { join } from "node:path";
import { LIMITS } from "../base/limits.ts";
import { isUnchanged } from "../base/stamps.ts";
import type { Project } from "../workspace/project.ts";
import { isHuge, type ReadFile, readInBatches } from "./sources/batches.ts";
import type { Listing, Sources } from "./sources/sources.ts";
import type { Update } from "./thread/holdings.ts";
import { IndexThread, type Thread } from "./thread/thread.ts";

/** Told how many of the files that must be read have been. */
export type Progress = (done: number, total: number) => void;

export interface Asker {
  sources: Sources;
  signal: AbortSignal;
  onProgress?: Progress;
}

/** Least recently used first. */
const holders = new Map<string, Holder>();

/** What a guest sends is kept unchecked, so two tenants share none even in the same folder. */
function cacheFileOf({ stateFolder, tenant }: Project): string {
  return join(stateFolder, tenant === undefined ? "code-index" : `code-index-${tenant}`);
}

/** One project's index in this process. Those who use it take turns, and each first makes it show their own view. */
export class Holder {
  readonly #thread = new IndexThread(() => {
    this.#stamps = undefined;
  });
  /** What the thread holds. */
  #stamps: Map<string, string> | undefined;

  private constructor(private readonly cacheFile: string) {}

  static of(project: Project): Holder {
    const file = cacheFileOf(project);
    const holder = holders.get(file) ?? new Holder(file);
    holders.delete(file);
    holders.set(file, holder);
    for (const [key, old] of [...holders].slice(0, -LIMITS.codeIndexes)) {
      holders.delete(key);
      old.#thread.retire();
    }
    return holder;
  }

  use<T>({ sources, onProgress, signal }: Asker, ask: (thread: Thread, listing: Listing) => Promise<T>) {
    return this.#thread.use(signal, async (thread) =>
      ask(thread, await this.#refresh(thread, sources, onProgress)),
    );
  }

  async #refresh(thread: Thread, sources: Sources, onProgress: Progress | undefined): Promise<Listing> {
    const [held, listing] = await Promise.all([
      this.#stamps ?? thread.ask("open", this.cacheFile),
      sources.list(),
    ]);
    this.#stamps = held;
    const removed = [...held.keys()].filter((path) => !listing.stamps.has(path));
    if (removed.length > 0) await thread.ask("update", [], removed);
    for (const path of removed) held.delete(path);

    const changed: Array<[path: string, stamp: string]> = [];
    listing.stamps.forEach((stamp, path) => {
      if (!isUnchanged(held.get(path), stamp)) changed.push([path, stamp]);
    });
    // A file that was only touched needs no parsing, so progress is told only when some are new.
    const isBuild = changed.some(([path]) => !held.has(path));
    let done = 0;
    for await (const batch of readInBatches(sources.tree, changed)) {
      if (isBuild) onProgress?.(done, changed.length);
      const updates = batch.map(updateOf);
      await thread.ask("update", updates, []);
      for (const { path, stamp } of updates) held.set(path, stamp);
      done += batch.length;
    }
    await thread.ask("settle", listing.missed);
    return listing;
  }
}

function updateOf({ path, stamp, bytes }: ReadFile): Update {
  // A small buffer is part of a pool, all of which would be copied to the thread.
  if (bytes) return { path, stamp, bytes: new Uint8Array(bytes) };
  return isHuge(stamp) ? { path, stamp, skipped: "huge" } : { path, stamp: "", skipped: "unreadable" };
}
