// Finds the expressions in a text.
import { ExpressionError } from "./scope.ts";
import { quote } from "./wording.ts";

export const OPEN = "${{";

/** Plain text, or the source of an expression. */
type Part = string | { source: string };

export function splitTemplate(text: string): Part[] {
  const parts: Part[] = [];
  let from = 0;
  for (let open = text.indexOf(OPEN); open !== -1; open = text.indexOf(OPEN, from)) {
    const start = open + OPEN.length;
    const end = endOfExpression(text, start);
    if (end === -1) {
      throw new ExpressionError(
        `The expression ${quote(text.slice(open))} is never closed. Close its strings and end it with }}, or write ${OPEN} '${OPEN}' }} for the characters themselves.`,
      );
    }
    if (open > from) parts.push(text.slice(from, open));
    parts.push({ source: text.slice(start, end).trim() });
    from = end + 2;
  }
  if (from < text.length) parts.push(text.slice(from));
  return parts;
}

/** The expression that is all of a text, but for white space. */
export function wholeExpression<T extends object>(parts: ReadonlyArray<string | T>): T | undefined {
  const [first, second] = parts.filter((part) => typeof part !== "string" || part.trim() !== "");
  return typeof first === "object" && second === undefined ? first : undefined;
}

/** A condition may leave out the braces. */
export function conditionSource(text: string): string {
  if (!hasOpening(text)) return text.trim();
  const whole = wholeExpression(splitTemplate(text));
  if (whole) return whole.source;
  throw new ExpressionError(
    `The condition ${quote(text)} would be text, not true or false. Put all of it inside one ${OPEN} }}.`,
  );
}

/** Outside of strings, where a bare condition may have one. */
function hasOpening(text: string): boolean {
  for (let at = 0; at < text.length; at = endOfToken(text, at)) if (text.startsWith(OPEN, at)) return true;
  return false;
}

/** Where the `}}` is that lies in no string, comment or map. */
function endOfExpression(text: string, start: number): number {
  let braces = 0;
  for (let at = start; at < text.length; at = endOfToken(text, at)) {
    if (braces === 0 && text.startsWith("}}", at)) return at;
    if (text[at] === "{") braces++;
    else if (text[at] === "}" && braces > 0) braces--;
  }
  return -1;
}

/** Steps over a string, a comment, or else one character. */
function endOfToken(text: string, start: number): number {
  const mark = text[start];
  if (text.startsWith("//", start)) return endOfComment(text, start);
  if (mark !== "'" && mark !== '"') return start + 1;
  const closing = text.startsWith(mark.repeat(3), start) ? mark.repeat(3) : mark;
  for (let at = start + closing.length; at < text.length; at++) {
    if (text.startsWith(closing, at)) return at + closing.length;
    // The parser steps over an escaped quote in a raw string too.
    if (text[at] === "\\") at++;
  }
  return text.length;
}

function endOfComment(text: string, start: number): number {
  let at = start;
  while (at < text.length && text[at] !== "\n" && !text.startsWith("}}", at)) at++;
  return at;
}
