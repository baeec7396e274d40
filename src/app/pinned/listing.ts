import { createHash } from "node:crypto";
import {
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorCode, errorMessage, PaddockError } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { isSettled } from "../../base/stamps.ts";
import { leavesRoot } from "../../workspace/leaves-root.ts";

/** A few milliseconds' worth. */
const ENTRIES_AT_ONCE = 500;
/** Most files are small, and a stream for each would cost far more than the reading. */
const CHUNK = Buffer.allocUnsafe(1024 * 1024);

export interface Entry {
  path: string;
  /** Of the mode, only whether it can be run is the same in every checkout. */
  kind: "folder" | "file" | "program" | "link";
  /** A file's SHA-256, or where a link leads. */
  content: string;
  /** Changes with any write to the file. Unlike its mtime, a program cannot set its ctime back. */
  stamp?: string;
}

/** All that a folder holds, each folder before its content. A file with the stamp that it had in `known` is not read. */
export async function listFolder(root: string, known: readonly Entry[] = []): Promise<Entry[]> {
  const earlier = new Map(known.map((entry) => [entry.path, entry]));
  const entries: Entry[] = [];
  let bytes = 0;
  const walk = async (folder: string): Promise<void> => {
    for (const name of readdirSync(join(root, folder)).sort()) {
      if (entries.length % ENTRIES_AT_ONCE === 0) await nextTurn();
      const path = join(folder, name);
      const stats = lstatSync(join(root, path));
      if (stats.isFile()) bytes += stats.size;
      requireBounded(root, entries.length + 1, bytes);
      entries.push(await entryOf(root, path, stats, earlier.get(path)));
      if (stats.isDirectory()) await walk(path);
    }
  };
  await walk("").catch((error) => {
    throw errorCode(error)
      ? unpinnable(root, errorMessage(error), "Make it a folder that you can read.")
      : error;
  });
  return entries;
}

export function hashOfListing(entries: readonly Entry[]): string {
  return sha256(JSON.stringify(entries.map(({ path, kind, content }) => [path, kind, content])));
}

/** As in "index.js has changed". */
export function differences(before: readonly Entry[], now: readonly Entry[]): string[] {
  const left = new Map(before.map((entry) => [entry.path, entry]));
  const found: string[] = [];
  for (const { path, kind, content } of now) {
    const was = left.get(path);
    left.delete(path);
    if (!was) found.push(`${path} was added`);
    else if (was.kind !== kind || was.content !== content) found.push(`${path} has changed`);
  }
  return [...found, ...[...left.keys()].map((path) => `${path} was removed`)];
}

/** Gives the hash of the very bytes that go to `copy`. */
export async function hashFile(file: string, copy?: { path: string; mode: number }): Promise<string> {
  const hash = createHash("sha256");
  // Whatever was swapped in since it was listed, this neither follows it, nor waits for it, nor reads for ever.
  const source = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  let target: number | undefined;
  try {
    target = copy && openSync(copy.path, "wx", copy.mode);
    for (let total = 0; total <= LIMITS.pinnedBytes; ) {
      const bytes = CHUNK.subarray(0, readSync(source, CHUNK));
      if (bytes.length === 0) break;
      hash.update(bytes);
      if (target !== undefined) writeFileSync(target, bytes);
      total += bytes.length;
      await nextTurn();
    }
  } finally {
    closeSync(source);
    if (target !== undefined) closeSync(target);
  }
  return hash.digest("hex");
}

async function entryOf(root: string, path: string, stats: Stats, known: Entry | undefined): Promise<Entry> {
  if (stats.isDirectory()) return { path, kind: "folder", content: "" };
  if (stats.isSymbolicLink()) {
    if (!leavesRoot(root, path)) return { path, kind: "link", content: readlinkSync(join(root, path)) };
    throw unpinnable(root, `the link ${path} leads out of it`, "Put a copy in the link's place.");
  }
  if (!stats.isFile()) throw unpinnable(root, `${path} is not a file, a folder or a link`, "Remove it.");
  const stamp = `${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  // Judged before the file is read, since it may be written again meanwhile.
  const isReliable = isSettled(stats.ctimeMs, Date.now());
  return {
    path,
    kind: stats.mode & 0o100 ? "program" : "file",
    content: known?.stamp === stamp ? known.content : await hashFile(join(root, path)),
    stamp: isReliable ? stamp : undefined,
  };
}

function requireBounded(root: string, entries: number, bytes: number): void {
  if (entries <= LIMITS.pinnedEntries && bytes <= LIMITS.pinnedBytes) return;
  const limits = `${LIMITS.pinnedEntries} files or ${formatBytes(LIMITS.pinnedBytes)}`;
  throw unpinnable(root, `it holds more than ${limits}`, "Leave out what it does not need in order to run.");
}

export function unpinnable(folder: string, cause: string, remedy: string): PaddockError {
  return new PaddockError("refused", `${folder} cannot be pinned: ${cause}.`, remedy);
}
