// What a store that several machines share has beyond queries. A store in a file has none of it.
import type { DialectAdapter } from "kysely";
import { PaddockError } from "../base/errors.ts";
import type { Store } from "./store.ts";

export interface Sharing {
  /** Where the store is, with no password. */
  readonly place: string;
  /** This process, as the owner of locks and reservations. */
  readonly owner: string;
  readonly isConnected: boolean;
  readonly isClosed: boolean;
  living(store: Store, owners: readonly string[]): Promise<string[]>;
  /** Called when any process has stored events. It is only a hint, since an outage loses it. */
  onEvents(listener: () => void): void;
}

/** Keyed by the adapter, which a store has in common with its transactions. */
const sharings = new WeakMap<DialectAdapter, Sharing>();

export function share(adapter: DialectAdapter, sharing: Sharing): void {
  sharings.set(adapter, sharing);
}

export function sharingOf(store: Store): Sharing | undefined {
  return sharings.get(store.getExecutor().adapter);
}

export function isShared(store: Store): boolean {
  return sharingOf(store) !== undefined;
}

/** The store could not be reached, or stayed locked, for as long as that is waited out. */
export class Unavailable extends PaddockError {}

/** The same, when a commit had been sent. */
export class InDoubt extends Unavailable {}

/** A transaction lost its connection, and another then changed what it had read. Nothing of it was stored. */
export class Overtaken extends PaddockError {
  constructor() {
    const message = "The connection to the database was lost during a change, which was not stored.";
    super("failed", message, "Try again.");
  }
}

/** This process no longer holds what it would write to. */
export class Fenced extends PaddockError {}
