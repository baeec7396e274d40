import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { writeFile } from "node:fs/promises";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { runProgram, systemProgram } from "../../base/programs.ts";
import { privateFolder, unlockFolders } from "../../base/state-files.ts";
import type { Bucket, Chunks } from "../bucket.ts";
import { verified } from "../content.ts";
import { inParallel } from "../in-parallel.ts";
import { isWhiteout, type LocalFolder } from "./local-folder.ts";
import { altered, type Entry, type FileEntry, missing, readObject, type Snapshot } from "./manifest.ts";

/**
 * Makes a folder what a snapshot says, fetching only the files that differ. Nothing else may write to it meanwhile.
 * Each file appears whole. After a failure the folder is partly done, and this can be called again.
 */
export async function restoreSnapshot(
  bucket: Bucket,
  { entries }: Pick<Snapshot, "entries">,
  folder: LocalFolder,
  signal?: AbortSignal,
): Promise<void> {
  privateFolder(folder.root);
  const present = await keepWhatFits(folder, entries);
  const wanted = new Map<string, FileEntry[]>();
  for (const entry of entries) {
    const stats = present.get(entry.path);
    if (entry.type !== "file") {
      if (!stats) await make(folder, entry);
    } else if (stats?.size === entry.size && (await folder.hashOf(entry.path, stats)) === entry.hash) {
      setAttributes(folder.at(entry.path), entry, stats);
    } else {
      const sharers = wanted.get(entry.object) ?? [];
      sharers.push(entry);
      wanted.set(entry.object, sharers);
    }
  }
  await inParallel(wanted, ([object, files]) => fetchFiles(bucket, object, files, folder, signal));
  for (const entry of entries.toReversed()) {
    if (entry.type !== "folder") continue;
    const path = folder.at(entry.path);
    if ((lstatSync(path).mode & 0o7777) !== entry.mode) chmodSync(path, entry.mode);
  }
  folder.rememberHashes();
}

/** Removes what the snapshot lacks or has as another kind, so that no link is left on the way to any path. */
async function keepWhatFits(folder: LocalFolder, entries: readonly Entry[]): Promise<Map<string, Stats>> {
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const present = await folder.list();
  const gone = new Set<string>();
  for (const [path, stats] of present) {
    const place = folder.at(path);
    if (gone.has(parentOf(path))) {
      gone.add(path);
    } else if (!fits(byPath.get(path), stats, place)) {
      unlockFolders(place);
      rmSync(place, { recursive: true, force: true });
      gone.add(path);
    } else if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700) {
      chmodSync(place, stats.mode | 0o700);
    }
  }
  for (const path of gone) present.delete(path);
  return present;
}

function fits(entry: Entry | undefined, stats: Stats, place: Buffer): boolean {
  if (entry?.type === "link") return stats.isSymbolicLink() && readlinkSync(place, "latin1") === entry.target;
  if (entry?.type === "whiteout") return isWhiteout(stats);
  return entry?.type === "folder" ? stats.isDirectory() : entry !== undefined && stats.isFile();
}

async function make(folder: LocalFolder, entry: Exclude<Entry, FileEntry>): Promise<void> {
  const path = folder.at(entry.path);
  if (entry.type === "folder") mkdirSync(path, 0o700);
  else if (entry.type === "link") symlinkSync(Buffer.from(entry.target, "latin1"), path);
  else {
    // Node cannot make one, nor give a program a name that is not UTF-8.
    const made = `${folder.root}/.${newId()}.tmp`;
    await runProgram(systemProgram("mknod"), ["--", made, "c", "0", "0"]);
    renameSync(made, path);
  }
}

async function fetchFiles(
  bucket: Bucket,
  object: string,
  files: readonly FileEntry[],
  folder: LocalFolder,
  signal: AbortSignal | undefined,
): Promise<void> {
  let pack: Buffer | undefined;
  for (const file of files) {
    if (file.offset === undefined) {
      if (!(await bucket.read(object, (content) => place(folder, file, content), signal)))
        throw missing(object);
    } else {
      pack ??= await readObject(bucket, object, LIMITS.snapshotPackBytes, signal);
      await place(folder, file, [pack.subarray(file.offset, file.offset + file.size)]);
    }
  }
}

async function place(folder: LocalFolder, file: FileEntry, content: Chunks | Buffer[]): Promise<true> {
  const temporary = folder.at(`${parentOf(file.path)}/.${newId()}.tmp`);
  try {
    const chunks = verified(content, file, () => altered(file.object));
    await writeFile(temporary, chunks, { flag: "wx", mode: 0o600 });
    setAttributes(temporary, file);
    renameSync(temporary, folder.at(file.path));
    return true;
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** What is right already is left alone, since setting it would make the file look changed. */
function setAttributes(path: Buffer, { mode, modifiedMs }: FileEntry, stats?: Stats): void {
  if (!stats || (stats.mode & 0o7777) !== mode) chmodSync(path, mode);
  if (stats && Math.round(stats.mtimeMs) === modifiedMs) return;
  utimesSync(path, new Date(), new Date(modifiedMs));
}

function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}
