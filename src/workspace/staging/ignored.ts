import ignore, { type Ignore } from "ignore";
import { ancestorsOf } from "../../base/paths.ts";
import type { TurnRecord } from "./state.ts";

/** Git's ignore rules, evaluated here because the staged `.gitignore` files are not on the host. */
export class IgnoredPaths {
  readonly #rules = new Map<string, Ignore | undefined>();
  readonly #folders = new Map<string, boolean>();
  #trackedFolders: Set<string> | undefined;

  constructor(
    private readonly readIgnoreFile: (path: string) => string | undefined,
    private readonly turn: Pick<TurnRecord, "ignores" | "checkouts">,
    private readonly tracked: () => ReadonlyMap<string, unknown>,
  ) {}

  /** The outermost ignored path that is or holds this file, and that holds no tracked file. */
  rootOf(file: string): string | undefined {
    const folders = ancestorsOf(file);
    const firstIgnored = folders.findIndex((folder) => this.#isFolderIgnored(folder));
    if (firstIgnored === -1 && !this.#isIgnored(file)) return undefined;
    if (this.tracked().has(file)) return undefined;
    if (firstIgnored === -1) return file;
    const trackedFolders = this.#trackedFolders ?? new Set([...this.tracked().keys()].flatMap(ancestorsOf));
    this.#trackedFolders = trackedFolders;
    return folders.slice(firstIgnored).find((folder) => !trackedFolders.has(folder)) ?? file;
  }

  #isFolderIgnored(folder: string): boolean {
    const ignored = this.#folders.get(folder) ?? this.#isIgnored(folder, "/");
    this.#folders.set(folder, ignored);
    return ignored;
  }

  /** The nearest `.gitignore` with something to say decides. */
  #isIgnored(path: string, suffix = ""): boolean {
    const bases = ["", ...ancestorsOf(path).map((folder) => `${folder}/`)];
    // The rules of one repository stop at the door of the next.
    bases.splice(
      0,
      bases.findLastIndex((base) => this.#outerPatterns(base) !== undefined),
    );
    for (const [index, base] of [...bases.entries()].reverse()) {
      const verdict = this.#rulesAt(base)?.test(path.slice(base.length) + suffix);
      if (verdict?.ignored) return true;
      if (!verdict?.unignored) continue;
      // The outer files would otherwise go on ignoring what is inside a folder that this one took back.
      for (const outer of suffix === "/" ? bases.slice(0, index) : []) {
        this.#rulesAt(outer)?.add(`!/${path.slice(outer.length).replace(/[\\*?[]/g, "\\$&")}/`);
      }
      return false;
    }
    return false;
  }

  /** What applies beside `.gitignore`, if this folder is the top of the project or of a repository. */
  #outerPatterns(base: string): string | undefined {
    const checkout = this.turn.checkouts.find(({ prefix }) => prefix === base);
    return checkout || base === "" ? `${this.turn.ignores}\n${checkout?.excludes ?? ""}` : undefined;
  }

  #rulesAt(base: string): Ignore | undefined {
    if (!this.#rules.has(base)) {
      const own = (this.readIgnoreFile(`${base}.gitignore`) ?? "").replace(/^\ufeff/, "");
      const patterns = `${this.#outerPatterns(base) ?? ""}\n${own}`;
      const options = { ignorecase: false, allowRelativePaths: true };
      this.#rules.set(base, patterns.trim() === "" ? undefined : ignore(options).add(patterns));
    }
    return this.#rules.get(base);
  }
}
