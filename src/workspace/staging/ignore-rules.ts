import { PathExpression } from "../../policy/path-expression.ts";

export interface IgnoreRule {
  /** It takes back what an earlier rule ignores. */
  isNegated: boolean;
  /** The path is from the folder of the rule's file. */
  fits(path: string, isFolder: boolean): boolean;
}

const NAMED_SETS = new Map([
  ["[:alnum:]", "0-9A-Za-z"],
  ["[:alpha:]", "A-Za-z"],
  ["[:blank:]", " \\t"],
  ["[:cntrl:]", "\\x00-\\x1f\\x7f"],
  ["[:digit:]", "0-9"],
  ["[:graph:]", "!-~"],
  ["[:lower:]", "a-z"],
  ["[:print:]", " -~"],
  ["[:punct:]", "!-/:-@\\[-`{-~"],
  ["[:space:]", " \\t\\n\\r"],
  ["[:upper:]", "A-Z"],
  ["[:xdigit:]", "0-9A-Fa-f"],
]);

const NAMED = String.raw`\[:\w*:\]`;
const MEMBER = String.raw`${NAMED}|\\.|(?!${NAMED})[^\]\\]`;
const TOKEN = new RegExp(String.raw`\*+|\[(?:[!^]|(?![!^]))(?:\]|${MEMBER})(?:${MEMBER})*\]|\\?.`, "gs");
const SET_PART = new RegExp(String.raw`(${NAMED})|\\?(.)(?:-\\?(.))?`, "gs");

/** The rules of a `.gitignore`, in order. */
export function ignoreRules(text: string): IgnoreRule[] {
  return text.split(/\r?\n|\r$/).flatMap((line) => (line.startsWith("#") ? [] : (ruleOf(line) ?? [])));
}

function ruleOf(line: string): IgnoreRule | undefined {
  const isNegated = line.startsWith("!");
  const tokens = tokensOf(line.slice(isNegated ? 1 : 0)) ?? [];
  while (tokens.at(-1) === " ") tokens.pop();
  const onlyFolders = tokens.at(-1) === "/";
  if (onlyFolders) tokens.pop();
  const isAnchored = tokens.some((token) => token.includes("/"));
  if (tokens[0] === "/") tokens.shift();
  if (tokens.length === 0) return undefined;
  const expression = new PathExpression(sourceOf(tokens));
  const fits = (path: string, isFolder: boolean) =>
    (isFolder || !onlyFolders) && expression.test(isAnchored ? path : path.slice(path.lastIndexOf("/") + 1));
  return { isNegated, fits };
}

/** Nothing for a pattern with an open bracket or escape, which git lets match no path. */
function tokensOf(pattern: string): string[] | undefined {
  const tokens: string[] = [];
  for (const [token] of pattern.matchAll(TOKEN)) {
    if (token === "[" || token === "\\") return undefined;
    tokens.push(token);
  }
  return tokens;
}

function sourceOf(tokens: readonly string[]): string {
  const spansFolders = (index: number) =>
    tokens[index]?.startsWith("**") && [index - 1, index + 1].every((side) => (tokens[side] ?? "/") === "/");
  const sources = tokens.map((token, index) => {
    if (spansFolders(index)) return index === tokens.length - 1 ? ".+" : "(?:.*/)?";
    if (spansFolders(index - 1)) return "";
    if (token.startsWith("*")) return "[^/]*";
    if (token.startsWith("[")) return setOf(token.slice(1, -1));
    return token === "?" ? "[^/]" : literal(token.slice(-1));
  });
  return sources.join("");
}

function setOf(inside: string): string {
  const isNegated = /^[!^]/.test(inside);
  let members = "";
  for (const [, name, from = "", to = from] of inside.slice(isNegated ? 1 : 0).matchAll(SET_PART)) {
    if (name && !NAMED_SETS.has(name)) return "[]";
    const range = from < to ? `${literal(from)}-${literal(to)}` : literal(from);
    members += NAMED_SETS.get(name ?? "") ?? range;
  }
  if (isNegated) return `[^/${members}]`;
  // No set matches a slash, even if a range spans it.
  return `(?!\\/)[${members}]`;
}

function literal(character: string): string {
  return /\w/.test(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
