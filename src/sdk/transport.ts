import type { OperationName } from "./api.ts";

/** A call of one operation, spelt as the API spells it. */
export interface Request {
  name: OperationName;
  params: Record<string, string>;
  query: Record<string, string>;
  /** JSON, or the bytes of an upload. */
  body: string | Uint8Array | undefined;
  /** A write that does no more for being sent twice with one `Idempotency-Key`. */
  isRepeatable: boolean;
  /** Ends a read or a wait. A write that has been sent is seen through, so that its outcome is known. */
  signal: AbortSignal;
}

/** All that differs between `open` and `connect`. It fails only with a `PaddockError` or the signal's reason. */
export interface Transport {
  /** The reply's JSON, its bytes, or nothing. */
  send(request: Request): Promise<unknown>;
  /** Each event of a stream, once and in order, for as long as they are read. */
  follow(request: Request): AsyncIterable<unknown>;
  /** `reason` is what a write fails with, if it cannot be seen through. */
  close(reason: unknown): Promise<void>;
}
