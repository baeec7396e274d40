import type { Store } from "../store/store.ts";
import type { SessionRecord } from "./records.ts";
import type { Session } from "./session.ts";

/**
 * A held session's stage and agents' records, where a bucket has the truth and this home a copy.
 * Each call gives up on the bucket after `s3_retry_seconds`, unless it is made `patiently`.
 */
export interface SessionFiles {
  /** Brings this home's copy up to date, and its workspace's. It comes before either is read. */
  fetch(): Promise<void>;
  /** A fetch for one who goes on with the work. What another home has not stored of it is then void. */
  take(): Promise<void>;
  /** Makes what has been collected the truth. It comes before the work is acknowledged. */
  store(): Promise<void>;
  patiently<T>(signal: AbortSignal, step: () => Promise<T>): Promise<T>;
  release(): void;
}

export interface SessionMirror {
  /** Gives nothing for a session whose files end with it. */
  attach(session: Session, record: SessionRecord): SessionFiles | undefined;
  /** Runs in the transaction that stores a new session. */
  create(transaction: Store, record: SessionRecord): Promise<void>;
}

/** For accepted work. It repeats `step` while the bucket is away, until the work is stopped. */
export function patiently<T>({ files }: Session, signal: AbortSignal, step: () => Promise<T>): Promise<T> {
  return files ? files.patiently(signal, step) : step();
}

export async function storePatiently({ files }: Session, signal: AbortSignal): Promise<void> {
  await files?.patiently(signal, () => files.store());
}
