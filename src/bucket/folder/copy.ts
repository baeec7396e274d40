import { chmodSync, closeSync, existsSync, fstatSync, lstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { ifPresent, PaddockError } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { isBeneathAny } from "../../base/paths.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { Content } from "../content.ts";
import { LocalFolder } from "../snapshot/local-folder.ts";
import { asBytes, fromBytes, isUsablePath } from "./names.ts";

const agreed = z.object({ etag: z.string(), hash: z.string() });

const stateSchema = z.object({
  /** The fetch since which an agent could write here. Without it, whatever differs is only damage. */
  lentBy: z.string().optional(),
  files: z.array(z.tuple([z.string(), agreed])),
});

/** How the copy differs from what it and the bucket last agreed on. */
export interface Changes {
  written: Map<string, Content>;
  removed: string[];
  /** Links, pipes and names that no key can have, as `LocalFolder` spells them. */
  unfit: string[];
}

export class TooLarge extends PaddockError {
  constructor(what: string, remedy: string) {
    const most = `${LIMITS.bucketFolderEntries} files and folders, or ${formatBytes(LIMITS.bucketFolderBytes)}`;
    super("limit", `${what} holds over ${most}.`, remedy);
  }
}

/** Calls `use` with a name for a file of the copy that passes through no link, and with the flags to read it. */
export type Reach = (root: string, path: string, use: (safePath: string, flags: number) => number) => number;

/** One session's copy of a prefix on this disk. Only its `root` is ever shown to a sandbox. */
export class FolderCopy {
  readonly root: string;
  readonly agreed: Map<string, z.infer<typeof agreed>>;
  lentBy: string | undefined;
  readonly #stateFile: string;

  constructor(
    readonly folder: string,
    readonly prefix: string,
    private readonly reach: Reach,
  ) {
    this.root = join(folder, "files");
    this.#stateFile = join(folder, "state.json");
    // A copy that is gone must not read as the removal of every object.
    const text = existsSync(this.root) ? ifPresent(() => readFileSync(this.#stateFile, "utf8")) : undefined;
    const state = text === undefined ? { files: [] } : stateSchema.parse(JSON.parse(text));
    this.agreed = new Map(state.files);
    this.lentBy = state.lentBy;
    if (text === undefined) this.save();
    privateFolder(this.root);
  }

  save(): void {
    privateFolder(this.folder);
    writeStateFile(this.#stateFile, JSON.stringify({ lentBy: this.lentBy, files: [...this.agreed] }));
  }

  read(path: string) {
    return this.#local().read(asBytes(path));
  }

  async changes(): Promise<Changes> {
    chmodSync(this.root, 0o700);
    const local = this.#local();
    // A folder that is too deep stands for all in it, since the listing may not reach that.
    const entries = [...(await local.list())].filter(
      ([bytes, stats]) => !stats.isDirectory() || bytes.length > LIMITS.bucketFolderKeyBytes,
    );
    if (entries.reduce((sum, [, { size }]) => sum + size, 0) > LIMITS.bucketFolderBytes) throw tooLarge();
    const changes: Changes = { written: new Map(), removed: [], unfit: [] };
    for (const [bytes, stats] of entries) {
      const path = fromBytes(bytes);
      if (!stats.isFile() || !isUsablePath(this.prefix, path)) {
        changes.unfit.push(bytes);
        continue;
      }
      const hash = await local.hashOf(bytes, stats);
      if (hash !== this.agreed.get(path)?.hash) changes.written.set(path, { hash, size: stats.size });
    }
    local.rememberHashes();
    // A link in the place of a file or a folder cannot be stored, and so must not remove what it hides.
    const present = new Set(entries.map(([bytes]) => fromBytes(bytes)));
    const unfit = new Set(changes.unfit.map(fromBytes));
    changes.removed = [...this.agreed.keys()].filter(
      (path) => !present.has(path) && !isBeneathAny(unfit, path),
    );
    return changes;
  }

  #local(): LocalFolder {
    let entries = 0;
    const includes = () => {
      if (++entries > LIMITS.bucketFolderEntries) throw tooLarge();
      return true;
    };
    const local = new LocalFolder(this.root, { hashesFile: join(this.folder, "hashes.json"), includes });
    local.open = (bytes) => this.reach(this.root, fromBytes(bytes), openRegular);
    return local;
  }
}

function tooLarge(): TooLarge {
  return new TooLarge("The folder", "Have the agent remove some of it.");
}

function openRegular(path: string, flags: number): number {
  const stats = lstatSync(path);
  if (stats.isFile() && (stats.mode & 0o400) === 0) chmodSync(path, stats.mode | 0o400);
  const descriptor = openSync(path, flags);
  if (fstatSync(descriptor).isFile()) return descriptor;
  closeSync(descriptor);
  throw new PaddockError("failed", "A file was replaced while it was being stored.", "Try again.");
}
