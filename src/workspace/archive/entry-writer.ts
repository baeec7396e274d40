import {
  chmodSync,
  closeSync,
  futimesSync,
  linkSync,
  mkdirSync,
  openSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { ReadEntry } from "tar";
import { LIMITS } from "../../base/limits.ts";
import { ancestorsOf, isPlainPath } from "../../base/paths.ts";
import { clipMiddle } from "../../base/wording.ts";
import { requireRoom } from "../size.ts";
import { gitFolderOf } from "../staging/barred.ts";
import { hasLossyName } from "../walk.ts";
import { badArchive } from "./plain-tar.ts";

export interface UnpackOptions {
  /** Folders to take off the start of each name. */
  strip: number;
  /** It is Paddock's own: it has no workspace's limits, and keeps git's folders and the files' times. */
  isBackup?: boolean;
}

const NAME_SHOWN_MAX = 200;
const PERMISSION_BITS = 0o777;
const FOLDER_MODE = 0o755;

/**
 * Writes an archive's entries. No link is ever followed, since each entry is new and lies in folders that this
 * made itself, and nothing is replaced.
 */
export class EntryWriter {
  /** Git's own folders. On the host, git would act on their config and follow their pointers. */
  readonly leftOut = new Set<string>();
  /** For a file, its size. */
  readonly #made = new Map<string, "folder" | "link" | number>();
  readonly #size = { bytes: 0, entries: 0 };
  #descriptor: number | undefined;

  constructor(
    private readonly root: string,
    private readonly options: UnpackOptions,
  ) {}

  get isEmpty(): boolean {
    return this.#made.size === 0;
  }

  take(entry: ReadEntry): void {
    this.close();
    this.#grow(entry.size);
    const path = this.#pathOf(entry.path);
    const gitFolder = this.options.isBackup ? undefined : gitFolderOf(path);
    if (gitFolder !== undefined) this.leftOut.add(gitFolder);
    else if (path !== "") this.#write(entry, path);
    else if (entry.type !== "Directory") throw refusal(entry.path, "which has no name left after stripping");
    entry.resume();
  }

  refuseKind({ path }: ReadEntry): never {
    throw refusal(path, "which is not a plain file, a folder or a link");
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #write(entry: ReadEntry, path: string): void {
    for (const folder of ancestorsOf(path)) {
      if (this.#made.has(folder)) {
        if (this.#made.get(folder) !== "folder") throw refusal(path, "which lies behind a link or a file");
        continue;
      }
      this.#grow(0);
      this.#makeFolder(folder, FOLDER_MODE);
    }
    const known = this.#made.get(path);
    const mode = (entry.mode ?? FOLDER_MODE) & PERMISSION_BITS;
    if (entry.type === "Directory" && (known ?? "folder") === "folder") this.#makeFolder(path, mode);
    else if (known !== undefined) throw refusal(path, "twice");
    else if (entry.type === "SymbolicLink") this.#makeLink(path, entry.linkpath ?? "");
    else if (entry.type === "Link") this.#makeHardLink(path, entry.linkpath ?? "");
    else if (entry.type === "File" || entry.type === "OldFile") this.#makeFile(path, mode, entry);
    else this.refuseKind(entry);
  }

  #makeFolder(path: string, mode: number): void {
    if (!this.#made.has(path)) mkdirSync(join(this.root, path));
    chmodSync(join(this.root, path), mode | 0o700);
    this.#made.set(path, "folder");
  }

  #makeFile(path: string, mode: number, entry: ReadEntry): void {
    const descriptor = openSync(join(this.root, path), "wx", 0o600);
    this.#descriptor = descriptor;
    chmodSync(join(this.root, path), mode | 0o400);
    this.#made.set(path, entry.size);
    entry.on("data", (chunk) => writeFileSync(descriptor, chunk));
    const { mtime } = entry;
    if (this.options.isBackup && mtime) entry.on("end", () => futimesSync(descriptor, mtime, mtime));
  }

  #makeLink(path: string, target: string): void {
    const isValid = target !== "" && this.#fits(target) && !target.includes("\0") && !hasLossyName(target);
    if (!isValid) throw refusal(path, "a link whose target is not valid");
    symlinkSync(target, join(this.root, path));
    this.#made.set(path, "link");
  }

  #makeHardLink(path: string, name: string): void {
    const target = this.#pathOf(name);
    const size = this.#made.get(target);
    if (typeof size !== "number") throw refusal(path, "a hard link to no earlier file of its own");
    // A copy of the workspace would hold it twice.
    requireRoom({ bytes: this.#size.bytes + size });
    this.#size.bytes += size;
    linkSync(join(this.root, target), join(this.root, path));
    this.#made.set(path, size);
  }

  #grow(bytes: number): void {
    this.#size.bytes += bytes;
    this.#size.entries++;
    if (!this.options.isBackup) requireRoom(this.#size);
  }

  /** Empty for the folder itself. */
  #pathOf(name: string): string {
    const names = name.split("/").filter((part) => part !== "" && part !== ".");
    if (name.startsWith("/") || names.includes("..")) throw refusal(name, "which leads out of its folder");
    const isValid = names.length === 0 || isPlainPath(names.join("/"));
    if (!isValid || !this.#fits(name) || hasLossyName(name))
      throw refusal(name, "a name too long or not UTF-8");
    if (!this.options.isBackup && names.length > LIMITS.archiveDepth) {
      throw refusal(name, `which is over ${LIMITS.archiveDepth} names deep`);
    }
    return names.slice(this.options.strip).join("/");
  }

  #fits(name: string): boolean {
    return (
      Buffer.byteLength(name) <= (this.options.isBackup ? LIMITS.backupPathBytes : LIMITS.workspacePathBytes)
    );
  }
}

function refusal(name: string, fault: string) {
  const shown = JSON.stringify(clipMiddle(name, NAME_SHOWN_MAX));
  return badArchive(`holds ${shown}, ${fault}`, "Make it again without that.");
}
