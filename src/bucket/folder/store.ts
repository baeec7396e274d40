import { ancestorsOf, isBeneathAny } from "../../base/paths.ts";
import { type Bucket, BucketError, type Chunks } from "../bucket.ts";
import { type Content, hashOfChunks, unchanged } from "../content.ts";
import { inParallel } from "../in-parallel.ts";
import type { Changes, FolderCopy } from "./copy.ts";
import { CONFLICTS } from "./names.ts";

export interface Stored {
  files: number;
  bytes: number;
  /** Objects that had changed meanwhile, and were left as they are. `kept_at` has the agent's version. */
  conflicts: Array<{ path: string; kept_at?: string }>;
}

/** Sends an agent's changes. After a failure it can be called again, with the changes as they then are. */
export async function storeFolder(
  bucket: Bucket,
  copy: FolderCopy,
  { written, removed }: Changes,
  { id, signal }: { id: string; signal: AbortSignal },
): Promise<Stored> {
  const stored: Stored = { files: 0, bytes: 0, conflicts: [] };
  if (written.size + removed.length === 0) return stored;
  // Some storages ignore a request's condition, so each is checked against a listing too.
  const current = await etagsOf(bucket, new Set([...written.keys(), ...removed]), signal);

  async function ifUnchanged(path: string, change: (etag: string | null) => Promise<unknown>) {
    const etag = copy.agreed.get(path)?.etag;
    if (current.get(path) !== etag) return false;
    try {
      await change(etag ?? null);
      return true;
    } catch (error) {
      if (error instanceof BucketError && error.fault === "changed") return false;
      throw error;
    }
  }

  async function remove(path: string): Promise<void> {
    const isGone =
      !current.has(path) ||
      (await ifUnchanged(path, (etag) => bucket.remove(path, signal, etag ?? undefined)));
    if (isGone) stored.files++;
    else stored.conflicts.push({ path });
    copy.agreed.delete(path);
  }

  async function write([path, file]: [string, Content]): Promise<void> {
    // With no tag, the next fetch replaces the file with the bucket's.
    let etag = "";
    const isSent = await ifUnchanged(path, async (expected) => {
      ({ etag } = await bucket.put(path, contentOf(copy, path, file), signal, expected));
    });
    // An earlier try may have arrived, and only its answer been lost.
    if (isSent || (await bucket.read(path, hashOfChunks, signal)) === file.hash) {
      stored.files++;
      stored.bytes += file.size;
    } else {
      const kept_at = `${CONFLICTS}/${id}/${path}`;
      await bucket.put(kept_at, contentOf(copy, path, file), signal);
      stored.conflicts.push({ path, kept_at });
    }
    copy.agreed.set(path, { etag, hash: file.hash });
  }

  // A renamed file is written before it is removed. But a storage may not let a file and a folder share a name.
  const writtenFolders = new Set([...written.keys()].flatMap(ancestorsOf));
  const writtenPaths = new Set(written.keys());
  const isInTheWay = (path: string) => writtenFolders.has(path) || isBeneathAny(writtenPaths, path);
  try {
    await inParallel(removed.filter(isInTheWay), remove);
    await inParallel(written, write);
    await inParallel(
      removed.filter((path) => !isInTheWay(path)),
      remove,
    );
    return stored;
  } finally {
    copy.save();
  }
}

async function etagsOf(bucket: Bucket, paths: ReadonlySet<string>, signal: AbortSignal) {
  const etags = new Map<string, string>();
  for await (const { key, etag } of bucket.list("", signal)) if (paths.has(key)) etags.set(key, etag);
  return etags;
}

/** It fails before its end, and so stores nothing, if the file is no longer what the gate was shown. */
function contentOf(copy: FolderCopy, path: string, file: Content): Chunks {
  return unchanged(path, file, () => copy.read(path));
}
