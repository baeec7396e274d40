// Regular expressions, through RE2, which never backtracks.
import { RE2JS, RE2JSException } from "@bufbuild/re2";
import { LIMITS } from "../../../base/limits.ts";
import { Failure } from "../failure.ts";
import type { Meter } from "../meter.ts";
import { clip, preview } from "../wording.ts";
import { overload } from "./overload.ts";

const COMPILE_COST = 30;
const CHARACTER_COST = 1 / 2;
const INSTRUCTION_COST = 1;
/** RE2 refuses nested repeats whose counts multiply to more. */
const REPEATS_MAX = 1000;
const UNICODE_CLASS_SIZE = 200;
const RANGE_END = /-(?:\\x\{([\da-f]+)\}|(\P{ASCII}))/giu;
const LAST_CASED_LETTER = 0x1e943;
const LETTERS_PER_INSTRUCTION = 16;

/** At least the size of the program, known before it is built. */
function sizeOf(pattern: string): number {
  if (pattern.length > LIMITS.patternSize) return pattern.length;
  let size = pattern.length;
  let copies = 1;
  for (const [, group, least, most] of pattern.matchAll(/(\)?)\{(\d+)(?:,(\d*))?\}/g)) {
    const count = Math.min(Number(most || least), REPEATS_MAX);
    if (group) copies *= Math.max(count, 1);
    else size += count;
  }
  return size * Math.min(copies, REPEATS_MAX) + sizeOfClasses(pattern);
}

function sizeOfClasses(pattern: string): number {
  let size = (pattern.match(/\\p/gi)?.length ?? 0) * UNICODE_CLASS_SIZE;
  if (!/\(\?[msU]*i/.test(pattern)) return size;
  // Where case is ignored, a range is expanded letter by letter.
  for (const [, hex, letter] of pattern.matchAll(RANGE_END)) {
    const end = letter?.codePointAt(0) ?? Number(`0x${hex}`);
    size += Math.min(end, LAST_CASED_LETTER) / LETTERS_PER_INSTRUCTION;
  }
  return size;
}

export function compilePattern(pattern: string, meter: Meter): RE2JS {
  meter.spendOnText(pattern.length);
  meter.patterns ??= new Map();
  const known = meter.patterns.get(pattern);
  if (known) return known;

  const size = sizeOf(pattern);
  meter.spend(Math.min(size + 30, LIMITS.patternSize) * COMPILE_COST);
  if (size > LIMITS.patternSize) {
    throw new Failure(
      () =>
        `The pattern ${preview(pattern)} is too large. Shorten it, or write + for a count such as {1,500}.`,
    );
  }
  const compiled = parsePattern(pattern);
  // The work of a match differs a thousandfold between patterns. All of it fetches instructions, so count those.
  const program = compiled.re2().prog;
  const fetch = program.getInst.bind(program);
  program.getInst = (index) => {
    meter.spend(INSTRUCTION_COST);
    return fetch(index);
  };
  meter.patterns.set(pattern, compiled);
  return compiled;
}

function parsePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const cause = clip(error.message.replace("error parsing regexp: ", ""));
    throw new Failure(() => `${preview(pattern)} is not a regular expression in RE2's syntax: ${cause}.`);
  }
}

export const PATTERNS = [
  overload("matches", ["string", "string"], "bool", ([text, pattern], meter) => {
    // It first searches the text for each word of the pattern.
    meter.spend(text.length * (CHARACTER_COST + pattern.length / 64));
    return compilePattern(pattern, meter).test(text);
  }),
];
