// As much of Starlark as a file of rules needs: calls whose arguments are strings and lists. Nothing is run.
import { LIMITS } from "../../base/limits.ts";
import { unconvertible } from "./ledger.ts";

export type Literal = string | Literal[];

export interface Statement {
  line: number;
  tokens: string[];
}

/** An unclosed string runs to the end, so that no quote inside it is searched from again. */
const TOKEN = /#.*|r?("""|'''|"|')(?:\\[\s\S]?|(?!\1)[^\\])*(?:\1|$)|\w+|[ \t]+|[\s\S]/g;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", "\\": "\\", '"': '"', "'": "'", "\n": "" };

const notLiteral = () =>
  unconvertible("Only a prefix_rule whose arguments are plain strings and lists is read.");

/** Each begins at the margin, so that what a loop or a condition holds is a part of it. */
export function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let [line, depth, isAtMargin] = [1, 0, true];
  for (const [token] of text.matchAll(TOKEN)) {
    if (!/^[\s#]/.test(token)) {
      if ((isAtMargin && depth <= 0) || statements.length === 0) statements.push({ line, tokens: [] });
      statements.at(-1)?.tokens.push(token);
      if ("([{".includes(token)) depth++;
      if (")]}".includes(token)) depth--;
    }
    line += token.split("\n").length - 1;
    isAtMargin = token === "\n";
  }
  return statements;
}

/** The named arguments of a statement that is one call of `name`. */
export function argumentsOf(name: string, { tokens }: Statement): Record<string, Literal> {
  let at = 0;
  const take = (token: string) => tokens[at] === token && ++at > 0;
  function listUntil<T>(closing: string, read: () => T): T[] {
    const items: T[] = [];
    while (!take(closing)) {
      items.push(read());
      if (!take(",") && tokens[at] !== closing) throw notLiteral();
    }
    return items;
  }
  function literal(depth: number): Literal {
    if (depth < LIMITS.requestDepth && take("[")) return listUntil("]", () => literal(depth + 1));
    return stringOf(tokens[at++] ?? "");
  }
  function argument(): [string, Literal] {
    const isNamed = tokens[at + 1] === "=";
    if (!isNamed && at > 2) throw notLiteral();
    const key = isNamed ? (tokens[at] ?? "") : "pattern";
    if (isNamed) at += 2;
    return [key, literal(0)];
  }
  if (!take(name) || !take("(")) throw notLiteral();
  const entries = listUntil(")", argument);
  if (at < tokens.length) throw notLiteral();
  return Object.fromEntries(entries);
}

function stringOf(token: string): string {
  const [, raw, , text] = /^(r?)("""|'''|"|')(.*)\2$/s.exec(token) ?? [];
  if (text === undefined) throw notLiteral();
  if (raw) return text;
  return text.replace(/\\(.)/gs, (_, letter: string) => {
    if (!Object.hasOwn(ESCAPES, letter)) throw notLiteral();
    return ESCAPES[letter] ?? "";
  });
}
