import type Picomatch from "picomatch";
import { ancestorsOf, isWithin } from "../base/paths.ts";
import { PathExpression } from "./path-expression.ts";
import type { Rule } from "./policy.ts";

/** A pattern, or with `exact` one path from the root whose characters have no special meaning. */
export interface PathRule extends Rule {
  exact?: boolean;
  /** As its file has it, where `value` was resolved from that. */
  written?: string;
}

/** One spelling for names that some disks take to be the same: of any case, with accents composed or not. */
function fold(text: string): string {
  return (/[^ -~]/.test(text) ? text.normalize("NFC") : text).toLowerCase();
}

function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

/** Splits a pattern into its leading folders that hold no wildcard, and the rest. */
export function splitPattern(pattern: string): { fixed: string; rest: string } {
  const segments = pattern.split("/");
  const firstGlob = segments.findIndex(isGlob);
  if (firstGlob === -1) return { fixed: pattern, rest: "" };
  return { fixed: segments.slice(0, firstGlob).join("/"), rest: segments.slice(firstGlob).join("/") };
}

export function namesHostPath(pattern: string): boolean {
  return pattern.startsWith("/") || isWithin("~", pattern);
}

export function isAnchored(pattern: string): boolean {
  return pattern.replace(/\/+$/, "").includes("/");
}

/** It may backtrack without end, so on the host it runs only as a `PathExpression`. */
export function globToRegExp(glob: string): RegExp {
  // Parentheses and bars are ordinary in folder names, and picomatch would read them as a regular expression.
  const escaped = glob.replace(/[()|"]/g, "\\$&");
  // Loaded here because most runs compile no pattern at all.
  const picomatch: typeof Picomatch = require("picomatch");
  const { source } = picomatch.makeRe(escaped, { dot: true, noextglob: true, nonegate: true });
  // `s`, because a name may hold a line feed.
  return new RegExp(source, "is");
}

/** Reads a pattern as .gitignore does: with no slash but a last one, it matches at any depth. */
function toGlob(pattern: string): string {
  const glob = pattern.replace(/^(\.?\/)+/, "").replace(/(\/\*\*|\/)+$/, "");
  if (glob === "" || glob === "." || glob === "**") return "**/*";
  return isAnchored(pattern) ? glob : `**/${glob}`;
}

/** Compiling is slow, so a plain name does without, and any other pattern waits until it is needed. */
function lazyGlob(glob: string): (path: string) => boolean {
  const name = glob.slice("**/".length);
  if (glob.startsWith("**/") && !isGlob(name)) return (path) => `/${path}`.endsWith(`/${name}`);
  let expression: PathExpression | undefined;
  return (path) => {
    expression ??= new PathExpression(globToRegExp(glob).source, "is");
    return expression.test(path);
  };
}

/** The longest text that every match of a glob must contain. */
function requiredText(glob: string): string {
  const outsideChoices = glob.replace(/[{[].*[}\]]/s, "*");
  const pieces = outsideChoices.split(/\/?\*\*\/?|[*?]/);
  return pieces.toSorted((a, b) => b.length - a.length)[0] ?? "";
}

interface GlobRule {
  rule: PathRule;
  required: string;
  test(path: string): boolean;
}

/** From this many patterns, it is quicker to look them up by how their required text ends than to try each. */
const INDEX_FROM = 64;
const KEY_LENGTH = 4;

/** Matches relative paths against rules, in folded spelling. */
export class PathMatcher {
  readonly #exact = new Map<string, PathRule>();
  readonly #globs: GlobRule[] = [];
  /** Places in `#globs`. Those whose required text is too short for a key are under the empty one. */
  readonly #byKey = new Map<string, number[]>();

  constructor(rules: readonly PathRule[]) {
    for (const rule of rules) {
      const glob = fold(rule.exact ? rule.value : toGlob(rule.value));
      // Even a pattern names the path that is spelt just like it, as `app/[id]` is.
      if (!glob.includes("*") || rule.exact) this.#exact.set(glob, rule);
      if (!rule.exact && isGlob(glob)) {
        this.#globs.push({ rule, required: requiredText(glob), test: lazyGlob(glob) });
      }
    }
    if (this.#globs.length < INDEX_FROM) return;
    for (const [place, { required }] of this.#globs.entries()) {
      const key = required.length < KEY_LENGTH ? "" : required.slice(-KEY_LENGTH);
      const places = this.#byKey.get(key) ?? [];
      places.push(place);
      this.#byKey.set(key, places);
    }
  }

  /** A quick test that turns away nearly every path that none of the matchers would match. */
  static sieveFor(...matchers: PathMatcher[]): (path: string) => boolean {
    const texts = matchers.flatMap((matcher) => [
      ...matcher.#exact.keys(),
      ...matcher.#globs.map(({ required }) => required),
    ]);
    const sieve = new RegExp([...new Set(texts)].map((text) => text.replace(/[^\w/]/g, "\\$&")).join("|"));
    return (path) => sieve.test(fold(path));
  }

  /** The rule that names this very path. */
  match(path: string): PathRule | undefined {
    const folded = fold(path);
    const matches = ({ required, test }: GlobRule) => folded.includes(required) && test(folded);
    return this.#exact.get(folded) ?? this.#firstGlob(folded, matches)?.rule;
  }

  #firstGlob(path: string, matches: (glob: GlobRule) => boolean): GlobRule | undefined {
    if (this.#byKey.size === 0) return this.#globs.find(matches);
    let first = this.#globs.length;
    const isEarlierMatch = (place: number) => place < first && matches(this.#globs[place] as GlobRule);
    first = this.#byKey.get("")?.find(isEarlierMatch) ?? first;
    for (let end = KEY_LENGTH; end <= path.length; end++) {
      first = this.#byKey.get(path.slice(end - KEY_LENGTH, end))?.find(isEarlierMatch) ?? first;
    }
    return this.#globs[first];
  }

  /** The rule that names this path or a folder above it. */
  cover(path: string): PathRule | undefined {
    for (const candidate of [...ancestorsOf(path), path]) {
      const rule = this.match(candidate);
      if (rule) return rule;
    }
    return undefined;
  }

  /** The folders above the rules that name one fixed path. */
  fixedAncestors(): string[] {
    return [...this.#exact.keys()].flatMap(ancestorsOf);
  }
}
