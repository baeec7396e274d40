import { PaddockError } from "../base/errors.ts";

export interface ListedObject {
  key: string;
  size: number;
  /** Changes whenever the content does. */
  etag: string;
  modifiedAt: Date;
}

export type Chunks = AsyncIterable<Buffer>;

/** Object storage. Every call but `check` outlasts a short outage, and then fails with a `BucketError`. */
export interface Bucket {
  /**
   * A stream is read once, and sent in parts if it is large. The object appears whole or not at all. With `expected`,
   * it fails as `changed` unless the object has that etag, or for null is absent, where the storage checks that.
   */
  put(
    key: string,
    content: Buffer | Chunks,
    signal?: AbortSignal,
    expected?: string | null,
  ): Promise<{ etag: string }>;
  /** Gives nothing if there is no such object. If the stream breaks, `use` is called again with a new one. */
  read<T>(key: string, use: (content: Chunks) => Promise<T>, signal?: AbortSignal): Promise<T | undefined>;
  /** In the order of their keys. */
  list(prefix: string, signal?: AbortSignal): AsyncIterable<ListedObject>;
  remove(key: string, signal?: AbortSignal, expected?: string): Promise<void>;
  /** One try, which fails if the bucket cannot be used now. */
  check(signal?: AbortSignal): Promise<void>;
}

export class BucketError extends PaddockError {
  constructor(
    readonly fault: "unreachable" | "refused" | "missing" | "damaged" | "changed",
    message: string,
    remedy: string,
  ) {
    super("failed", message, remedy);
  }
}

export function isOutage(error: unknown): error is BucketError {
  return error instanceof BucketError && error.fault === "unreachable";
}

/** The part of a bucket whose keys begin with `prefix`, as a bucket of its own. */
export function within(bucket: Bucket, prefix: string): Bucket {
  return {
    put: (key, ...rest) => bucket.put(prefix + key, ...rest),
    read: (key, use, signal) => bucket.read(prefix + key, use, signal),
    async *list(start, signal) {
      for await (const object of bucket.list(prefix + start, signal)) {
        yield { ...object, key: object.key.slice(prefix.length) };
      }
    },
    remove: (key, ...rest) => bucket.remove(prefix + key, ...rest),
    check: (signal) => bucket.check(signal),
  };
}

/** An object that is small enough to hold in memory. */
export function readWhole(bucket: Bucket, key: string, bytesMax: number, signal?: AbortSignal) {
  return bucket.read(key, (content) => gather(content, bytesMax, `The object ${key}`), signal);
}

export async function gather(content: Chunks, bytesMax: number, what: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of content) {
    size += chunk.length;
    if (size > bytesMax) throw damaged(`${what} is larger than it can be.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function damaged(message: string): BucketError {
  const remedy = "Check that nothing but Paddock writes under s3_prefix, and restore it from a backup.";
  return new BucketError("damaged", message, remedy);
}
