import { errorMessage } from "../../../base/errors.ts";
import type { Json } from "../../../base/json.ts";
import { LIMITS } from "../../../base/limits.ts";

export type Parsed = { value: Json } | { problem: string };

const FENCE = /^[ \t]*```.*$/m;
const CANDIDATES_OF_A_KIND = 8;

export function parseJson(text: string): Parsed {
  try {
    const value = JSON.parse(text);
    requireStorable(value, 0);
    return { value };
  } catch (error) {
    return { problem: `The reply is not valid JSON: ${errorMessage(error)}.` };
  }
}

function requireStorable(value: Json, depth: number): void {
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error("a number is too large");
  if (typeof value !== "object" || value === null) return;
  if (depth >= LIMITS.requestDepth) throw new Error(`it is nested more than ${LIMITS.requestDepth} deep`);
  for (const part of Object.values(value)) requireStorable(part, depth + 1);
}

/** The parts of a reply that may be its answer, the likeliest first: an answer tends to follow its drafts. */
export function jsonCandidates(text: string): string[] {
  const fenced = text.split(FENCE).filter((_, index) => index % 2 === 1);
  const lastLine = text.slice(text.trimEnd().lastIndexOf("\n") + 1);
  const scalars = "value" in parseJson(lastLine) ? [lastLine] : [];
  return [fenced, bracketed(text), scalars].flatMap((found) => found.slice(-CANDIDATES_OF_A_KIND).reverse());
}

/** Only the outermost, so that a part of a broken answer cannot pass for the whole. */
function bracketed(text: string): string[] {
  const found: string[] = [];
  let [start, depth, isInString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (isInString) {
      if (character === "\\") index++;
      else if (character === '"') isInString = false;
    } else if (character === "{" || character === "[") {
      if (depth++ === 0) start = index;
    } else if (depth > 0 && character === '"') isInString = true;
    else if (depth > 0 && (character === "}" || character === "]") && --depth === 0) {
      found.push(text.slice(start, index + 1));
    }
  }
  return depth > 0 ? [...found, text.slice(start)] : found;
}
