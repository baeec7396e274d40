import { type Fence, passFence } from "./fence.ts";
import { Fenced, InDoubt, Unavailable } from "./shared.ts";
import { inTransaction } from "./shortcut.ts";
import type { Store } from "./store.ts";

/** Something that queues rows for a batch. */
export interface Writer {
  readonly hasQueued: boolean;
  /** Whatever is slow, and so must be done before the write lock is taken. */
  prepare?(): Promise<void> | undefined;
  /** Writes all that is queued. Returns what to call once that is committed; until then it stays queued. */
  write(transaction: Store): Promise<() => void>;
  /** The batch may never commit again. This stores by itself what must not go with it, and never throws. */
  salvage?(store: Store): Promise<void>;
}

/** Streamed text waits this long at most, so that it is written in batches. */
const DELAY_MS = 100;

const nothing = async () => {};

/** Commits a session's events, audit entries and charges in one transaction. */
export class Batch {
  #fenced: Fenced | undefined;
  readonly #writers: Writer[] = [];
  #committing: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  /** The transaction that a commit has lent, and how to take back the rows that are tied to it. */
  #open: { transaction: Store; undos: Array<() => void> } | undefined;
  #isTying = false;

  constructor(
    private readonly store: Store,
    private readonly fence?: Fence,
  ) {}

  /** Why nothing more can ever be committed, if that is so. */
  get fenced(): Fenced | undefined {
    return this.#fenced;
  }

  join(writer: Writer): void {
    this.#writers.push(writer);
  }

  /**
   * What `queue` queues tells of a change in `store`. If that is a commit's transaction and it fails, those rows go
   * with it, where all others stay queued.
   */
  tie(store: Store, queue: () => void): void {
    const wasTying = this.#isTying;
    this.#isTying = store === this.#open?.transaction;
    try {
      queue();
    } finally {
      this.#isTying = wasTying;
    }
  }

  /** Only within `tie`: where a writer adds how to take back what it has just queued. */
  get undos(): Array<() => void> | undefined {
    return this.#isTying ? this.#open?.undos : undefined;
  }

  /** Rows that fail here stay queued, and the next awaited commit reports the failure. */
  commitSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.commit().catch(() => {});
    }, DELAY_MS).unref();
  }

  /** `first` runs in the same transaction, and what it queues is committed with it. See `tie`. */
  commit<T>(first: (transaction: Store) => Promise<T>): Promise<T>;
  commit(first?: () => Promise<void>): Promise<void>;
  commit(first?: (transaction: Store) => Promise<unknown>): Promise<unknown> {
    const committed = this.#committing.then(() => this.#commit(first));
    this.#committing = committed.catch((error) => {
      if (!(error instanceof Fenced || error instanceof Unavailable)) return;
      for (const writer of this.#writers) void writer.salvage?.(this.store);
    });
    return committed;
  }

  async #commit(first: ((transaction: Store) => Promise<unknown>) | undefined): Promise<unknown> {
    if (!first && !this.#writers.some((writer) => writer.hasQueued)) return;
    if (this.#fenced) throw this.#fenced;
    for (const writer of this.#writers) {
      const preparing = writer.prepare?.();
      if (preparing) await preparing;
    }
    let confirmations: Array<() => void> = [];
    const writeQueued = async (transaction: Store) => {
      confirmations = [];
      if (this.fence) await passFence(transaction, this.fence);
      for (const writer of this.#writers) {
        if (writer.hasQueued) confirmations.push(await writer.write(transaction));
      }
    };
    const undos: Array<() => void> = [];
    const lend = (transaction: Store) => {
      this.#open = { transaction, undos };
      return (first ?? nothing)(transaction);
    };
    try {
      const result = await inTransaction(this.store, lend, writeQueued);
      for (const confirm of confirmations) confirm();
      return result;
    } catch (error) {
      for (const undo of undos) undo();
      // What may have been stored must not be sent again.
      if (error instanceof InDoubt) this.#fenced = new Fenced("failed", error.message, error.remedy);
      if (error instanceof Fenced) this.#fenced = error;
      throw error;
    } finally {
      this.#open = undefined;
    }
  }
}
