import { posix } from "node:path";
import { badFile } from "../base/config/source-text.ts";
import { LIMITS } from "../base/limits.ts";
import { ancestorsOf } from "../base/paths.ts";

/** One character, a run of them within a name, or any number of folders. */
type Token = Pick<RegExp, "test"> | "*" | "**/" | "**";

interface Pattern {
  isException: boolean;
  tokens: Token[];
  /** Its runs of plain characters. Most paths lack one, which is far quicker to find than a mismatch. */
  runs: string[];
}

const TOKEN = /\*\*\/?|\*|\[(?:\\.|[^\]\\])+\]|\\.|./gsu;

/**
 * Whether a path is ignored, as Docker reads the file and unlike git: each pattern starts at the top, a closing
 * slash means nothing, and an exception can bring back a file from an ignored folder. The last match decides.
 */
export function readDockerignore(file: string, text: string): (path: string) => boolean {
  const patterns = text.split("\n").flatMap((line, index) => patternOf(line, `${file}:${index + 1}`) ?? []);
  return (path) => {
    const applies = ({ runs, tokens }: Pattern) =>
      runs.every((run) => path.includes(run)) &&
      [...ancestorsOf(path), path].some((each) => matches(tokens, [...each]));
    const last = patterns.findLast(applies);
    return last !== undefined && !last.isException;
  };
}

function patternOf(line: string, place: string): Pattern | undefined {
  const written = line.trim();
  if (line.startsWith("#") || written === "") return undefined;
  if (written === "!") throw badFile(place, "an exception with no pattern.");
  if (written.length > LIMITS.pathCharacters) {
    throw badFile(place, `a pattern of over ${LIMITS.pathCharacters} characters.`);
  }
  const isException = written.startsWith("!");
  const cleaned = posix.normalize(written.slice(isException ? 1 : 0).trim()).replace(/^\/|\/$/g, "");
  try {
    const parts = partsOf(cleaned);
    return {
      isException,
      tokens: parts.map((part, index) => tokenOf(part, index === parts.length - 1, index === 0)),
      runs: parts
        .map((part) => (/^[*?[\\]/.test(part) ? "\n" : part))
        .join("")
        .split("\n"),
    };
  } catch {
    throw badFile(place, "not a valid pattern.");
  }
}

/** It stops at the first open bracket, since each further one would be searched to the end again. */
function partsOf(pattern: string): string[] {
  return Array.from(pattern.matchAll(TOKEN), ([part]) => {
    if (part === "[" || part === "\\") throw new SyntaxError(part);
    return part;
  });
}

function tokenOf(part: string, isLast: boolean, isFirst: boolean): Token {
  if (part === "*") return part;
  if (part.startsWith("**")) return isLast || (isFirst && part === "**") ? "**" : "**/";
  if (part === "?") return /[^/]/u;
  const plain = part.replace(/^\\/, "");
  if (!part.startsWith("[")) return { test: (character) => character === plain };
  const literal = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return new RegExp(
    part.replace(/\\(.)/gsu, (_, character) => literal(character)),
    "u",
  );
}

/** Follows every position at once, so that no pattern takes longer than its length times the path's. */
function matches(tokens: readonly Token[], path: readonly string[]): boolean {
  let reached = [true, ...path.map(() => false)];
  for (const token of tokens) {
    const first = reached.indexOf(true);
    if (first === -1) return false;
    const next: boolean[] = [];
    for (const [end, was] of reached.entries()) {
      const character = path[end - 1] ?? "";
      if (token === "**") next.push(end >= first);
      else if (token === "**/") next.push(was || (end > first && character === "/"));
      else if (token === "*") next.push(was || (next[end - 1] === true && character !== "/"));
      else next.push(reached[end - 1] === true && token.test(character));
    }
    reached = next;
  }
  return reached.at(-1) === true;
}
