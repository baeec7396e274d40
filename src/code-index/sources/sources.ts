import { decodeText } from "../../base/encodings.ts";
import { LIMITS } from "../../base/limits.ts";
import { isPlainPath } from "../../base/paths.ts";
import { isUnchanged } from "../../base/stamps.ts";
import { PACKAGE_FOLDERS } from "../../policy/built-in-files.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { IgnoredPaths } from "../../workspace/staging/ignored.ts";
import type { TurnRecord } from "../../workspace/staging/state.ts";
import { outerIgnoresOf, type Survey } from "../../workspace/survey.ts";
import { isUnnameable } from "../../workspace/walk.ts";
import { grammarOf, isManifest } from "../syntax/grammars.ts";
import { readInBatches } from "./batches.ts";
import type { Tree } from "./tree.ts";

const IGNORE_FILE = ".gitignore";
const NO_TRACKED = new Map<string, never>();

interface Folder {
  stamp: string;
  files: string[];
  /** With a closing slash. */
  folders: string[];
  isWhole: boolean;
}

/** What a listing lacks. */
export interface Missed {
  /** There are more files than the limit. */
  truncated: boolean;
  /** Those that are unreadable, or have too many entries. */
  folders: string[];
}

export interface Listing {
  /** Of the source files and the manifests. */
  stamps: Map<string, string>;
  missed: Missed;
}

/** The files to index: those of a tree that are neither denied nor ignored. A folder is listed again only if it changed. */
export class Sources {
  #folders = new Map<string, Folder>();
  readonly #ignoreFiles = new Map<string, { stamp: string; text: string }>();
  readonly #outerIgnores: Pick<TurnRecord, "ignores" | "checkouts">;
  /** A tree shows these as empty. */
  readonly #unlistable: Set<string>;
  #ignored: IgnoredPaths;

  constructor(
    readonly tree: Tree,
    /** A sandbox hides these paths itself, but what its guest says is not trusted, and the cache may know them. */
    private readonly rules: FileRules,
    survey: Survey,
  ) {
    this.#outerIgnores = outerIgnoresOf(survey);
    this.#unlistable = new Set(survey.scan.unlistable.map((path) => `${path}/`));
    this.#ignored = this.#newIgnored();
  }

  async list(): Promise<Listing> {
    const known = [...this.#ignoreFiles.keys(), ...this.#folders.keys()];
    for (const folder of this.#folders.values()) {
      for (const file of folder.files) known.push(file);
    }
    const stamps = await this.#stamp(known);
    const stale = [...this.#ignoreFiles].filter(
      ([path, { stamp }]) => !isUnchanged(stamp, stamps.get(path) ?? ""),
    );
    if (await this.#readIgnoreFiles(stale.map(([path]) => path))) this.#folders.clear();

    const folders = new Map<string, Folder>();
    const files: string[] = [];
    const isFull = () => files.length > LIMITS.codeFiles || folders.size > LIMITS.projectEntries;
    for (let level = [""]; level.length > 0 && !isFull(); ) {
      const changed = level.filter(
        (path) => !isUnchanged(this.#folders.get(path)?.stamp, stamps.get(path) ?? ""),
      );
      await this.#listAgain(changed);
      level = level.flatMap((path) => {
        const folder = this.#folders.get(path) ?? { stamp: "", files: [], folders: [], isWhole: false };
        folders.set(path, folder);
        for (const file of folder.files) files.push(file);
        return folder.folders;
      });
    }
    this.#folders = folders;
    const kept = files.slice(0, LIMITS.codeFiles);
    const added = await this.#stamp(kept.filter((path) => !stamps.has(path)));
    const partial = [...folders].flatMap(([path, { isWhole }]) => (isWhole ? [] : path || "./"));
    const listing: Listing = { stamps: new Map(), missed: { truncated: isFull(), folders: partial } };
    for (const path of kept) {
      const stamp = stamps.get(path) ?? added.get(path);
      if (stamp) listing.stamps.set(path, stamp);
    }
    return listing;
  }

  async #stamp(paths: string[]): Promise<Map<string, string>> {
    const stamps = paths.length > 0 ? await this.tree.stamp(paths) : [];
    return new Map(paths.map((path, index) => [path, stamps[index] ?? ""]));
  }

  async #listAgain(folders: string[]): Promise<void> {
    if (folders.length === 0) return;
    const stamps = await this.#stamp(folders);
    const lists = await this.tree.list(folders);
    const ignoreFiles = folders.flatMap((folder, index) =>
      lists[index]?.names.includes(IGNORE_FILE) ? folder + IGNORE_FILE : [],
    );
    // A new one changes the meaning of all that is beneath it.
    if (await this.#readIgnoreFiles(ignoreFiles.filter((path) => !this.#ignoreFiles.has(path)))) {
      const isBeneath = (path: string) => folders.some((folder) => path.startsWith(folder));
      for (const path of this.#folders.keys()) if (isBeneath(path)) this.#folders.delete(path);
    }
    for (const [index, folder] of folders.entries()) {
      const { names = [], isWhole = false } = lists[index] ?? {};
      const paths = names.sort().map((name) => folder + name);
      this.#folders.set(folder, {
        stamp: stamps.get(folder) ?? "",
        isWhole: isWhole && !this.#unlistable.has(folder),
        files: paths.filter(
          (path) => (grammarOf(path) || isManifest(path)) && this.#isWanted(folder, path, false),
        ),
        folders: paths.filter(
          (path) => path.endsWith("/") && this.#isWanted(folder, path.slice(0, -1), true),
        ),
      });
    }
  }

  #isWanted(folder: string, path: string, isFolder: boolean): boolean {
    const name = path.slice(folder.length);
    if (name.includes("/") || !isPlainPath(name) || isUnnameable(path)) return false;
    if (this.rules.ofEntry(path, isFolder)?.kind === "denied") return false;
    if (!isFolder) return this.#ignored.rootOf(path) === undefined;
    return name !== ".git" && !PACKAGE_FOLDERS.includes(name) && !this.#ignored.isFolderIgnored(path);
  }

  /** Says whether any of them now says something else. */
  async #readIgnoreFiles(paths: string[]): Promise<boolean> {
    let hasChanged = false;
    for await (const batch of readInBatches(this.tree, await this.#stamp(paths))) {
      for (const { path, stamp, bytes } of batch) {
        const text = bytes ? decodeText(bytes) : "";
        hasChanged ||= text !== (this.#ignoreFiles.get(path)?.text ?? "");
        if (stamp) this.#ignoreFiles.set(path, { stamp, text });
        else this.#ignoreFiles.delete(path);
      }
    }
    if (hasChanged) this.#ignored = this.#newIgnored();
    return hasChanged;
  }

  #newIgnored(): IgnoredPaths {
    return new IgnoredPaths(
      (path) => this.#ignoreFiles.get(path)?.text,
      this.#outerIgnores,
      () => NO_TRACKED,
    );
  }
}
