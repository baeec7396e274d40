import {
  chmodSync,
  constants,
  createReadStream,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  type Stats,
} from "node:fs";
import { dirname } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorCode, ifPresent, ifReachable, PaddockError } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { isUnchanged, stampOf } from "../../base/stamps.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { Chunks } from "../bucket.ts";
import { hashOfChunks } from "../content.ts";

/** A few milliseconds' worth. */
const ENTRIES_AT_ONCE = 500;
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export interface LocalFolderOptions {
  /** A file outside the folder, where hashes are remembered so that an unchanged file is not read again. */
  hashesFile?: string;
  /** A path that it turns down, with all beneath it, is neither stored nor removed. */
  includes?(path: string): boolean;
  /** It cannot be listed if its files are larger together. A sparse one counts in full. */
  bytesMax?: number;
}

/** A folder on this disk. Its paths have a character for each byte. No link in it is followed. */
export class LocalFolder {
  #known: Map<string, [stamp: string, hash: string]> | undefined;
  readonly #seen = new Map<string, [stamp: string, hash: string]>();

  constructor(
    readonly root: string,
    private readonly options: LocalFolderOptions = {},
  ) {}

  at(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.root}/`), Buffer.from(path, "latin1")]);
  }

  /** All that it holds, a folder before its content. One that is locked against its owner is unlocked. */
  async list(): Promise<Map<string, Stats>> {
    const found = new Map<string, Stats>();
    const folders = [""];
    const { bytesMax = Number.POSITIVE_INFINITY } = this.options;
    let bytes = 0;
    for (const folder of folders) {
      for (const name of (ifPresent(() => readdirSync(this.at(folder), "latin1")) ?? []).sort()) {
        const path = folder + name;
        const stats = this.#includes(path) ? ifPresent(() => lstatSync(this.at(path))) : undefined;
        if (!stats) continue;
        found.set(path, stats);
        bytes += stats.size;
        if (bytes > bytesMax) throw tooLarge(bytesMax);
        if (found.size % ENTRIES_AT_ONCE === 0) await nextTurn();
        if (!stats.isDirectory()) continue;
        if ((stats.mode & 0o500) !== 0o500) chmodSync(this.at(path), stats.mode | 0o500);
        folders.push(`${path}/`);
      }
    }
    return found;
  }

  read(path: string): Chunks {
    return createReadStream("", { fd: this.open(path), highWaterMark: 1024 * 1024 });
  }

  open(path: string): number {
    const file = this.at(path);
    try {
      return openSync(file, READ_FLAGS);
    } catch (error) {
      if (errorCode(error) !== "EACCES") throw error;
      const { mode } = lstatSync(file);
      chmodSync(file, mode | 0o400);
      const descriptor = openSync(file, READ_FLAGS);
      chmodSync(file, mode);
      return descriptor;
    }
  }

  async hashOf(path: string, stats: Stats): Promise<string> {
    const stamp = stampOf(stats, Date.now());
    this.#known ??= this.#readHashes();
    const known = this.#known.get(path);
    const hash = known && isUnchanged(known[0], stamp) ? known[1] : await hashOfChunks(this.read(path));
    this.#seen.set(path, [stamp, hash]);
    return hash;
  }

  rememberHashes(): void {
    const { hashesFile } = this.options;
    if (!hashesFile) return;
    privateFolder(dirname(hashesFile));
    writeStateFile(hashesFile, JSON.stringify([...this.#seen]), { durable: false });
  }

  #includes(path: string): boolean {
    if (path.length > LIMITS.stagedPathBytes) return false;
    return this.options.includes?.(Buffer.from(path, "latin1").toString()) ?? true;
  }

  #readHashes(): Map<string, [string, string]> {
    const { hashesFile } = this.options;
    try {
      return new Map(JSON.parse((hashesFile && ifReachable(() => readFileSync(hashesFile, "utf8"))) || "[]"));
    } catch {
      // A power cut may leave half of it, and it only saves time.
      return new Map();
    }
  }
}

function tooLarge(bytesMax: number): PaddockError {
  return new PaddockError("limit", `Its files are over ${formatBytes(bytesMax)}.`, "Remove some of them.");
}

export function isWhiteout(stats: Stats): boolean {
  return stats.isCharacterDevice() && stats.rdev === 0;
}
