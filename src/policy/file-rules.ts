import {
  GIT_CONTROL_FILES,
  GOVERNING_FILES,
  GOVERNING_POINTERS,
  KEY_FILES,
  PACKAGE_FOLDERS,
  PUBLIC_FILES,
  SECRET_FILES,
} from "./built-in-files.ts";
import { PathMatcher, type PathRule } from "./path-matcher.ts";
import { BUILT_IN, type Rule } from "./policy.ts";

/** The rules for one folder, relative to it, as plain data that can be stored with staged work. */
export interface FilePatterns {
  denied: PathRule[];
  read_only: PathRule[];
  governing: PathRule[];
  reveal: PathRule[];
}

export const NO_PATTERNS: FilePatterns = { denied: [], read_only: [], governing: [], reveal: [] };

export interface Protection {
  kind: "denied" | "read_only" | "governing";
  rule: Rule;
}

function builtIn(...lists: string[][]): PathRule[] {
  return lists.flat().map((value) => ({ value, source: BUILT_IN }));
}

function asWritten({ written, ...rule }: PathRule): Rule {
  return { ...rule, value: written ?? rule.value };
}

const SECRET = new PathMatcher(builtIn(SECRET_FILES, KEY_FILES));
const PUBLIC = new PathMatcher(builtIn(PUBLIC_FILES));

export function isInPackage(path: string): boolean {
  return path.split("/").some((segment) => PACKAGE_FOLDERS.includes(segment));
}

/** Decides what an agent may do with a path. The scan, the gate and apply all ask here. */
export class FileRules {
  readonly #denied: PathMatcher;
  readonly #readOnly: PathMatcher;
  readonly #governing: PathMatcher;
  readonly #revealed: PathMatcher;
  readonly #pointers: PathMatcher;
  #mayBeProtected: ((path: string) => boolean) | undefined;

  constructor(readonly patterns: FilePatterns) {
    this.#denied = new PathMatcher(patterns.denied);
    this.#readOnly = new PathMatcher(patterns.read_only);
    this.#revealed = new PathMatcher(patterns.reveal);
    this.#governing = new PathMatcher([
      ...builtIn(GOVERNING_FILES, GIT_CONTROL_FILES),
      ...patterns.governing,
    ]);
    // A link named `.github` decides what `.github/workflows` holds.
    const above = this.#governing.fixedAncestors().map((value) => ({ value, source: BUILT_IN, exact: true }));
    this.#pointers = new PathMatcher([...builtIn(GOVERNING_POINTERS), ...above]);
  }

  with(more: Partial<FilePatterns>): FileRules {
    const { denied, read_only, governing, reveal } = this.patterns;
    return new FileRules({
      denied: denied.concat(more.denied ?? []),
      read_only: read_only.concat(more.read_only ?? []),
      governing: governing.concat(more.governing ?? []),
      reveal: reveal.concat(more.reveal ?? []),
    });
  }

  /** The strongest protection of a file, by a rule on it or on any folder above it. */
  ofFile(path: string): Protection | undefined {
    return this.#decide(path, false, "cover");
  }

  denies(path: string): boolean {
    return this.ofFile(path)?.kind === "denied";
  }

  governs(path: string): boolean {
    return this.ofFile(path)?.kind === "governing";
  }

  /** The protection of this entry alone, for a walk that has already judged the folders above it. */
  ofEntry(path: string, isFolder: boolean): Protection | undefined {
    return this.#decide(path, isFolder, "match");
  }

  #decide(path: string, isFolder: boolean, reach: "match" | "cover"): Protection | undefined {
    this.#mayBeProtected ??= PathMatcher.sieveFor(
      this.#denied,
      SECRET,
      this.#readOnly,
      this.#governing,
      this.#pointers,
    );
    if (!this.#mayBeProtected(path)) return undefined;
    const denied = this.#denied[reach](path) ?? (isFolder ? undefined : this.#secretRule(path));
    if (denied) return { kind: "denied", rule: asWritten(denied) };
    const readOnly = this.#readOnly[reach](path);
    if (readOnly) return { kind: "read_only", rule: asWritten(readOnly) };
    const governing = this.#governing[reach](path) ?? (isFolder ? undefined : this.#pointers.match(path));
    if (!governing) return undefined;
    // Published packages carry their authors' editor and CI files, which nothing here runs.
    const isInert = governing.source === BUILT_IN && isInPackage(path) && !path.split("/").includes(".git");
    return isInert ? undefined : { kind: "governing", rule: governing };
  }

  #secretRule(path: string): Rule | undefined {
    const rule = SECRET.match(path);
    if (!rule || PUBLIC.match(path) || this.#revealed.cover(path)) return undefined;
    return KEY_FILES.includes(rule.value) && isInPackage(path) ? undefined : rule;
  }
}
