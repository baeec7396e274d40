import { LIMITS } from "../../base/limits.ts";
import { type Entry, overlap, type Wildcard, type WildcardSet } from "../wildcards.ts";
import { type Part, singleSpaced, WORDS_GAP } from "./parts.ts";
import { GAP } from "./word.ts";

const TOKEN = /\\.|"[^"]*"|'[^']*'|./gs;
const OPERATOR = /(?:^| )(\|\|?|&&?|;|\d?>>?|<)(?= |$)/;

/** The PATTERN of `shell(PATTERN)`, if the rule has that form. */
export function shellPatternOf(rule: string): string | undefined {
  return rule.startsWith("shell(") && rule.endsWith(")") ? rule.slice("shell(".length, -1).trim() : undefined;
}

/** Why a pattern could never match, if it could not. */
export function patternProblem(pattern: string): string | undefined {
  if (pattern === "") return "has an empty pattern. Write shell for every command";
  if (/[^\P{Cc}\t\n]/u.test(pattern)) return "holds a control character";
  const bare = singleSpaced(pattern.replace(TOKEN, (token) => (token.length > 1 ? "_" : token)));
  const operator = OPERATOR.exec(bare.replace(/^> /, ""))?.[1];
  if (operator === undefined) return undefined;
  return `holds ${operator}, but each part of a command is judged alone. Write a rule for each part, or quote it if it is an argument`;
}

/** Quotes are dropped, as they are from commands. A last ` *` also stands for no argument at all. */
export function compilePattern(pattern: string): Wildcard[] {
  const marked = pattern.replace(TOKEN, (token) => {
    if (token.length === 2 && token.startsWith("\\")) return token.slice(1);
    return (token.length > 1 ? token.slice(1, -1) : token).replaceAll("*", GAP);
  });
  const text = singleSpaced(marked);
  const forms = text.endsWith(` ${GAP}`) ? [text, text.slice(0, -2)] : [text];
  return forms.map((form) => form.split(GAP));
}

/** What `git commit:*` means to agents that spell "with any arguments" so. */
export function prefixReading(pattern: string): string | undefined {
  return /[^\s\\]:\*$/.test(pattern) ? `${pattern.slice(0, -2)} *` : undefined;
}

/** A rule that the part would fall under for some values of what is not yet known. */
export function possibleMatch(rules: WildcardSet, part: Part): Entry | undefined {
  if (part.isUnknown) return rules.entries[0];
  for (const guess of part.guesses) {
    const pieces = guess.replaceAll(WORDS_GAP, GAP).split(GAP);
    const [beginning = ""] = pieces;
    const endsAWord = guess.charAt(beginning.length) === WORDS_GAP;
    const found = rules.find(beginning, (rule) => {
      const [head = ""] = rule.pieces;
      if (part.isInert && head === "") return false;
      if (endsAWord && head.length > beginning.length && head.charAt(beginning.length) !== " ") return false;
      return overlap(rule.pieces, pieces);
    });
    if (found) return found;
  }
  return undefined;
}

/** The narrowest rule that allows a part. */
export function ruleFor({ text }: Part): string {
  // Escaping can double the length.
  const room = LIMITS.shellRuleCharacters / 2 - "shell(*)".length;
  const shortened = text.length > room ? withoutHalfCharacter(text.slice(0, room)) + GAP : text;
  const escaped = shortened.replace(/[\\*"'|&;<]|(?<!^)>/gu, "\\$&");
  // Gaps are among the control characters.
  return `shell(${escaped.replace(/\p{Cc}+/gu, "*")})`;
}

function withoutHalfCharacter(start: string): string {
  return start.toWellFormed().replace(/\ufffd$/, "");
}
