import { readdirSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ifReachable } from "../base/errors.ts";
import { ancestorsOf } from "../base/paths.ts";
import type { FileRules } from "../policy/file-rules.ts";
import { openWithoutLinks, statWithoutLinks, withoutLinks } from "./no-follow.ts";
import { coveredBy, type Found, typeOf } from "./scan.ts";
import { barredChange, gitFolderOf } from "./staging/barred.ts";
import { emptiedFolders } from "./staging/restore.ts";
import type { Stage } from "./staging/stage.ts";
import { StagedTurn } from "./staging/staged-turn.ts";
import type { Entry } from "./staging/state.ts";

export interface Seen extends Found {
  size: number;
  mode: number;
  /** Its change time, or 0 for what is staged. */
  ctimeMs: number;
  /** Where its content is: in the project, among a stage's kept paths, or in a blob. */
  source: { root: string; path: string } | Entry;
}

const FOLDER_MODE = 0o755;

/**
 * A project's files as an agent would find them, with a stage's changes if there is one. No link is followed.
 * Denied paths are absent, and so is `.git`, whose history may hold them.
 */
export class FileView {
  readonly #staged = new Map<string, Entry>();
  /** The names that staged files add to each folder. */
  readonly #added = new Map<string, Set<string>>();
  readonly #isRemoved: (path: string) => boolean;
  readonly #isKept: (path: string) => boolean;
  readonly #keptPlaces: string[];

  constructor(
    private readonly root: string,
    private readonly rules: FileRules,
    private readonly stage?: Stage,
  ) {
    const { changes: all = [], kept = [] } = stage?.read() ?? {};
    const changes = all.filter(({ path }) => !barredChange(path, rules));
    for (const { path, after } of changes) if (after) this.#staged.set(path, after);
    const shown = [...this.#staged.keys(), ...kept].filter((path) => gitFolderOf(path) === undefined);
    for (const path of shown.flatMap((file) => [...ancestorsOf(file), file])) {
      const folder = path.includes("/") ? dirname(path) : "";
      this.#added.set(folder, (this.#added.get(folder) ?? new Set<string>()).add(basename(path)));
    }
    const emptied = stage ? emptiedFolders(stage, changes) : [];
    this.#isRemoved = coveredBy([...changes.map(({ path }) => path), ...emptied]);
    this.#isKept = coveredBy(kept);
    this.#keptPlaces = stage ? StagedTurn.keptPlaces(stage) : [];
  }

  find(path: string): Seen | undefined {
    const seen = this.#locate(path);
    return seen && !this.#isHidden(seen) ? seen : undefined;
  }

  /** The paths that may be in a folder, sorted. `find` says which of them are. The root is "". */
  pathsIn(folder: string): string[] {
    // The closing dot makes the folder itself one of those that may not be a link.
    const inside = folder === "" ? "." : `${folder}/.`;
    const list = (root: string) => ifReachable(() => withoutLinks(root, inside, (path) => readdirSync(path)));
    const names = this.#layersOf(folder).flatMap((root) => list(root) ?? []);
    return [...new Set([...names, ...(this.#added.get(folder) ?? [])])]
      .sort()
      .map((name) => join(folder, name));
  }

  /** Gives a descriptor, which the caller closes. */
  open({ source }: Seen): number {
    const { root, path } = "blob" in source ? { root: this.#blobs.folder, path: source.blob } : source;
    return openWithoutLinks(root, path);
  }

  targetOf({ source }: Seen): string {
    if ("blob" in source) return String(this.#blobs.read(source));
    return withoutLinks(source.root, source.path, (safePath) => readlinkSync(safePath));
  }

  get #blobs() {
    if (!this.stage) throw new Error("Only a stage has blobs.");
    return this.stage.blobs;
  }

  #locate(path: string): Seen | undefined {
    const staged = this.#staged.get(path);
    if (staged)
      return { path, type: staged.type, size: staged.size, mode: staged.mode, ctimeMs: 0, source: staged };
    if (path === "" || this.#added.has(path)) {
      return {
        path,
        type: "folder",
        size: 0,
        mode: FOLDER_MODE,
        ctimeMs: 0,
        source: { root: this.root, path },
      };
    }
    for (const root of this.#layersOf(path)) {
      const stats = statWithoutLinks(root, path);
      // An overlay marks a deletion with a special file, which so hides what is beneath it.
      if (stats) return seenOf(stats, root, path);
    }
    return undefined;
  }

  /** Ignored paths that the agent changed lie over the project's. */
  #layersOf(path: string): string[] {
    const kept = this.#isKept(path) ? this.#keptPlaces : [];
    return this.#isRemoved(path) ? kept : [...kept, this.root];
  }

  #isHidden({ path, type }: Found): boolean {
    if (path === "") return false;
    const isDenied = (entry: string, isFolder: boolean) =>
      this.rules.ofEntry(entry, isFolder)?.kind === "denied";
    return (
      gitFolderOf(path) !== undefined ||
      isDenied(path, type === "folder") ||
      ancestorsOf(path).some((folder) => isDenied(folder, true))
    );
  }
}

function seenOf(stats: Stats, root: string, path: string): Seen | undefined {
  const type = typeOf(stats);
  const size = type === "folder" ? 0 : stats.size;
  return (
    type && { path, type, size, mode: stats.mode & 0o777, ctimeMs: stats.ctimeMs, source: { root, path } }
  );
}
