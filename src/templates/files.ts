import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { badFile, readBounded, sourceText, unreadable } from "../base/config/source-text.ts";
import { errorCode, PaddockError } from "../base/errors.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { sha256 } from "../base/sha256.ts";
import { leavesRoot } from "../workspace/leaves-root.ts";

export interface Entry {
  path: string;
  kind: "folder" | "file" | "program" | "link";
}

/** Whether to take an entry. Nothing beneath a folder that is not taken is looked at. */
export type TreeFilter = (path: string, isFolder: boolean) => boolean;

/** All that a folder holds, each folder before its content. It refuses what a copy could not hold safely. */
export function listTree(root: string, filter: TreeFilter): Entry[] {
  const entries: Entry[] = [];
  let bytes = 0;
  const walk = (folder: string) => {
    for (const name of namesIn(join(root, folder))) {
      const path = join(folder, name);
      const stats = orUnreadable(join(root, path), (file) => lstatSync(file));
      if (!filter(path, stats.isDirectory())) continue;
      if (stats.isDirectory()) entries.push({ path, kind: "folder" });
      else if (stats.isSymbolicLink()) entries.push(linkAt(root, path));
      else if (stats.isFile()) entries.push({ path, kind: stats.mode & 0o100 ? "program" : "file" });
      else throw badFile(join(root, path), "not a file, a folder or a link.", "Remove it.");
      if (stats.isFile()) bytes += stats.size;
      requireSmall(root, entries.length, bytes);
      if (stats.isDirectory()) walk(path);
    }
  };
  walk("");
  return entries;
}

export function hashEntries(root: string, entries: readonly Entry[]): string {
  const lines = entries.map((entry) => [entry.path, entry.kind, sha256(contentOf(root, entry))]);
  return sha256(JSON.stringify(lines));
}

/** Into an empty folder. After a failure the caller removes it. */
export function copyEntries(root: string, entries: readonly Entry[], target: string): void {
  for (const entry of entries) {
    const copy = join(target, entry.path);
    mkdirSync(entry.kind === "folder" ? copy : dirname(copy), { recursive: true });
    if (entry.kind === "link") symlinkSync(contentOf(root, entry), copy);
    else if (entry.kind !== "folder") {
      writeFileSync(copy, contentOf(root, entry), { flag: "wx" });
      chmodSync(copy, entry.kind === "program" ? 0o755 : 0o644);
    }
  }
}

/** A small file of a person's, such as a Dockerfile, as clean text. */
export function readText(file: string): string {
  return sourceText(file, readBounded(file, LIMITS.configFileBytes));
}

function contentOf(root: string, { path, kind }: Entry): Buffer | string {
  if (kind === "folder") return "";
  const file = join(root, path);
  return kind === "link" ? readlinkSync(file) : readBounded(file, LIMITS.templateBytes);
}

function namesIn(folder: string): string[] {
  return orUnreadable(folder, (path) => readdirSync(path)).sort();
}

function orUnreadable<T>(path: string, read: (path: string) => T): T {
  try {
    return read(path);
  } catch (error) {
    throw unreadable(path, error);
  }
}

function linkAt(root: string, path: string): Entry {
  const link = join(root, path);
  try {
    statSync(link);
  } catch (error) {
    // A broken link may be one to what the set-up makes.
    if (errorCode(error) === "ELOOP") throw badFile(link, "a loop of links.", "Mend the link, or remove it.");
  }
  if (!leavesRoot(root, path)) return { path, kind: "link" };
  throw badFile(link, "a link that leads out of the template.", "Put a copy in its place.");
}

function requireSmall(root: string, entries: number, bytes: number): void {
  if (entries <= LIMITS.templateEntries && bytes <= LIMITS.templateBytes) return;
  throw new PaddockError(
    "usage",
    `${root} holds more than ${LIMITS.templateEntries} files or ${formatBytes(LIMITS.templateBytes)}.`,
    "Leave out what the set-up commands can install.",
  );
}
