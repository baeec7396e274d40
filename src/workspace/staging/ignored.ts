import { LIMITS } from "../../base/limits.ts";
import { ancestorsOf } from "../../base/paths.ts";
import { type IgnoreRule, ignoreRules } from "./ignore-rules.ts";
import type { TurnRecord } from "./state.ts";

/** Git's ignore rules, evaluated here because the staged `.gitignore` files are not on the host. */
export class IgnoredPaths {
  readonly #rules = new Map<string, IgnoreRule[]>();
  readonly #folders = new Map<string, boolean>();
  #linesLeft: number = LIMITS.ignoreLines;
  #charactersLeft: number = LIMITS.ignoreCharacters;
  #trackedFolders: Set<string> | undefined;

  constructor(
    private readonly readIgnoreFile: (path: string) => string | undefined,
    private readonly turn: Pick<TurnRecord, "ignores" | "checkouts">,
    private readonly tracked: () => ReadonlyMap<string, unknown>,
  ) {}

  /** The outermost ignored path that is or holds this file, and that holds no tracked file. */
  rootOf(file: string): string | undefined {
    const folders = ancestorsOf(file);
    const firstIgnored = folders.findIndex((folder) => this.isFolderIgnored(folder));
    if (firstIgnored === -1 && !this.#isIgnored(file)) return undefined;
    if (this.tracked().has(file)) return undefined;
    if (firstIgnored === -1) return file;
    const trackedFolders = this.#trackedFolders ?? new Set([...this.tracked().keys()].flatMap(ancestorsOf));
    this.#trackedFolders = trackedFolders;
    return folders.slice(firstIgnored).find((folder) => !trackedFolders.has(folder)) ?? file;
  }

  isFolderIgnored(folder: string): boolean {
    const ignored = this.#folders.get(folder) ?? this.#isIgnored(folder, true);
    this.#folders.set(folder, ignored);
    return ignored;
  }

  /** The nearest `.gitignore` with something to say decides. No folder above the path is ignored. */
  #isIgnored(path: string, isFolder = false): boolean {
    const bases = ["", ...ancestorsOf(path).map((folder) => `${folder}/`)];
    // The rules of one repository stop at the door of the next.
    const innermostTop = bases.findLastIndex((base) => this.#outerPatterns(base) !== undefined);
    for (const base of bases.slice(innermostTop).reverse()) {
      const inside = path.slice(base.length);
      const rule = this.#rulesAt(base).findLast(({ fits }) => fits(inside, isFolder));
      if (rule) return !rule.isNegated;
    }
    return false;
  }

  /** What applies beside `.gitignore`, if this folder is the top of the project or of a repository. */
  #outerPatterns(base: string): string | undefined {
    const checkout = this.turn.checkouts.find(({ prefix }) => prefix === base);
    return checkout || base === "" ? `${this.turn.ignores}\n${checkout?.excludes ?? ""}` : undefined;
  }

  /** All of a file or none, since its last lines may take back what its first ignore. */
  #parse(text: string): IgnoreRule[] {
    const lines = text === "" ? 0 : text.split("\n").length;
    if (lines > this.#linesLeft || text.length > this.#charactersLeft) return [];
    this.#linesLeft -= lines;
    this.#charactersLeft -= text.length;
    return ignoreRules(text.replace(/^\ufeff/, ""));
  }

  #rulesAt(base: string): IgnoreRule[] {
    let rules = this.#rules.get(base);
    if (!rules) {
      const own = this.readIgnoreFile(`${base}.gitignore`) ?? "";
      rules = [this.#outerPatterns(base) ?? "", own].flatMap((text) => this.#parse(text));
      this.#rules.set(base, rules);
    }
    return rules;
  }
}
