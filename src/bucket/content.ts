import { createHash } from "node:crypto";
import { PaddockError } from "../base/errors.ts";
import type { Chunks } from "./bucket.ts";

/** What a file held when it was looked at. */
export interface Content {
  size: number;
  /** Its SHA-256. */
  hash: string;
}

export async function hashOfChunks(chunks: Chunks): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

/** Passes the chunks on, and fails before their end unless they are what is expected. So no wrong copy is whole. */
export async function* verified(chunks: Chunks | Buffer[], expected: Content, fault: () => Error): Chunks {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > expected.size) throw fault();
    hash.update(chunk);
    yield chunk;
  }
  if (size !== expected.size || hash.digest("hex") !== expected.hash) throw fault();
}

/** The same for a file that is being sent. It is opened only once its chunks are asked for. */
export async function* unchanged(name: string, expected: Content, read: () => Chunks): Chunks {
  const fault = () => new PaddockError("failed", `${name} changed while it was being stored.`, "Try again.");
  yield* verified(read(), expected, fault);
}
