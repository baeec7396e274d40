import { execFileSync } from "node:child_process";
import {
  chmodSync,
  closeSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { errorCode, ifPresent } from "./errors.ts";
import { systemProgram } from "./programs.ts";

/** The longest path that a system call takes. */
const PATH_BYTES_MAX = 4095;

/** Makes a folder that only its owner can enter, and returns its path. */
export function privateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export function flushToDisk(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Replaces a file all at once: after a crash or on a full disk it holds the old content or the new. */
export function writeStateFile(path: string, content: string | Buffer, { durable = true } = {}): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode: 0o600 });
    if (durable) flushToDisk(temporary);
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Gives the owner full access to every folder of a tree that Paddock owns. Links are not followed. Says whether any lacked it. */
export function unlockFolders(path: string | Buffer): boolean {
  if (Buffer.byteLength(path) > PATH_BYTES_MAX) return false;
  const stats = ifPresent(() => lstatSync(path));
  if (!stats?.isDirectory()) return false;
  let wasLocked = (stats.mode & 0o700) !== 0o700;
  if (wasLocked) chmodSync(path, stats.mode | 0o700);
  for (const child of readdirSync(path, { withFileTypes: true, encoding: "buffer" })) {
    if (!child.isDirectory()) continue;
    if (unlockFolders(Buffer.concat([Buffer.from(path), Buffer.from("/"), child.name]))) wasLocked = true;
  }
  return wasLocked;
}

/** A program that empties a folder of Paddock's. Unlike Node, the system's tools reach any depth. */
export function emptyingCommand(folder: string): [program: string, args: string[]] {
  const empty = '"$1" "$3" -mindepth 1 -delete';
  const script = `${empty} || { "$2" -R u+rwX "$3"; ${empty}; }`;
  return [systemProgram("sh"), ["-c", script, "sh", systemProgram("find"), systemProgram("chmod"), folder]];
}

/** Removes a tree that Paddock owns, however deep, even where an agent or the kernel took the permissions away. */
export function removeTree(path: string): void {
  const remove = () => ifPresent(() => rmSync(path, { recursive: true, force: true }));
  const unlock = () => unlockFolders(path);
  const empty = () => execFileSync(...emptyingCommand(path), { env: {}, stdio: "pipe" });
  for (const remedy of [unlock, empty]) {
    try {
      remove();
      return;
    } catch (error) {
      const isCurable = errorCode(error) === "EACCES" || errorCode(error) === "ENAMETOOLONG";
      if (!isCurable || !ifPresent(() => lstatSync(path))?.isDirectory()) throw error;
      remedy();
    }
  }
  remove();
}

/** The same, off the event loop. Only a tree with locked folders holds that up. */
export async function removeLargeTree(path: string): Promise<void> {
  const { rm } = await import("node:fs/promises");
  await rm(path, { recursive: true, force: true }).catch(() => removeTree(path));
}
