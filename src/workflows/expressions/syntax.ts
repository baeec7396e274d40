// From an expression's text to its tree. Only the library's parser is used: its evaluator counts no cost.
import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { LIMITS } from "../../base/limits.ts";
import { Failure } from "./failure.ts";
import { checkedInt } from "./functions/numbers.ts";
import type { Value } from "./values.ts";
import { clip } from "./wording.ts";

const LOOPS = ["map", "filter", "all", "exists", "exists_one"] as const;

/** They look like functions, but choose which of their arguments to evaluate. */
export const MACROS = [...LOOPS, "has", "default"];

export type Node =
  | { op: "literal"; value: Value }
  | { op: "name"; name: string }
  | Select
  | { op: "list"; items: Node[] }
  | { op: "map"; entries: Array<[key: Node, value: Node]> }
  | { op: "call"; name: string; args: Node[] }
  | { op: "&&" | "||"; terms: Node[] }
  | { op: "?:"; test: Node; ifTrue: Node; ifFalse: Node }
  | { op: "has"; field: Select }
  | { op: "default"; value: Node; fallback: Node }
  | Loop;

/** `a.b` is `a["b"]`. */
export type Select = { op: "select"; from: Node; key: Node };

/** `filter` is a `map` with a test, which keeps each item as it is. */
export type Loop = { variable: string; over: Node } & (
  | { op: "collect"; test: Node | undefined; body: Node }
  | { op: "all" | "exists" | "exists_one"; test: Node }
);

const parser = new Environment({
  limits: {
    maxDepth: LIMITS.expressionDepth,
    maxListElements: LIMITS.expressionCharacters,
    maxMapEntries: LIMITS.expressionCharacters,
  },
});

const SYNTAX_HINTS: Array<[rest: RegExp, hint: string]> = [
  [/^=/, "Compare with ==."],
  [/^(and|or|not)\b|^[&|]/, "The logical operators are &&, || and !."],
  [/^(in|null|true|false)\b/, "A field with that name needs brackets: a['in']."],
  [/^\.\d/, "A number starts with a digit, as in 0.5."],
  [/^\?/, "For a value that may be missing, write default(a.b, fallback)."],
  [/^\$\{\{/, "Names inside an expression need no braces of their own."],
];

const refusal = (reason: string) => new Failure(() => reason);
const tooDeep = () => refusal(`It is nested deeper than the limit of ${LIMITS.expressionDepth}.`);

export function parse(source: string): Node {
  if (source === "") throw refusal("It is empty.");
  if (source.length > LIMITS.expressionCharacters) {
    throw refusal(`It is longer than the limit of ${LIMITS.expressionCharacters} characters.`);
  }
  try {
    return convert(parser.parse(source).ast, 1);
  } catch (error) {
    // The parser's own limit misses a long run of unary operators.
    if (error instanceof RangeError) throw tooDeep();
    throw error instanceof ParseError ? syntaxFailure(error, source) : error;
  }
}

function syntaxFailure({ summary, range }: ParseError, source: string): Failure {
  if (summary.includes("maxDepth")) return tooDeep();
  const rest = source.slice(range?.start);
  if (rest === "") return refusal("It ends too early.");
  const cause = /^(Unexpected|Expected) /.test(summary) ? "" : ` ${clip(summary)}.`;
  const hint = SYNTAX_HINTS.find(([start]) => start.test(rest))?.[1];
  return refusal(
    `It has a syntax error at ${JSON.stringify(clip(rest, 20))}.${cause}${hint ? ` ${hint}` : ""}`,
  );
}

function convert(ast: ASTNode, depth: number): Node {
  if (depth > LIMITS.expressionDepth) throw tooDeep();
  const inner = (child: ASTNode) => convert(child, depth + 1);
  switch (ast.op) {
    case "value":
      return literal(ast.args);
    case "id":
      return { op: "name", name: ast.args };
    case ".":
    case ".?":
      return { op: "select", from: inner(ast.args[0]), key: literal(ast.args[1]) };
    case "[]":
    case "[?]":
      return { op: "select", from: inner(ast.args[0]), key: inner(ast.args[1]) };
    case "list":
      return { op: "list", items: ast.args.map(inner) };
    case "map":
      return { op: "map", entries: ast.args.map(([key, value]) => [inner(key), inner(value)]) };
    case "call":
      return call(ast.args[0], ast.args[1].map(inner));
    case "rcall":
      return call(ast.args[0], [ast.args[1], ...ast.args[2]].map(inner));
    case "&&":
    case "||":
      return { op: ast.op, terms: ast.args.map(inner) };
    case "?:":
      return { op: "?:", test: inner(ast.args[0]), ifTrue: inner(ast.args[1]), ifFalse: inner(ast.args[2]) };
    case "!_":
      return call("!", [inner(ast.args)]);
    case "-_":
      // The least int has no positive twin.
      if (ast.args.op === "value" && typeof ast.args.args === "bigint") return literal(-ast.args.args);
      return call("-", [inner(ast.args)]);
    default:
      return call(ast.op, ast.args.map(inner));
  }
}

function literal(value: Extract<ASTNode, { op: "value" }>["args"]): Node {
  if (value === null || typeof value !== "object") {
    return { op: "literal", value: typeof value === "bigint" ? checkedInt(value) : value };
  }
  throw refusal("JSON has no bytes and no unsigned ints. Use a string or an int.");
}

function call(name: string, args: Node[]): Node {
  const [first, second] = args;
  if (name === "has") {
    if (first?.op === "select" && !second) return { op: "has", field: first };
    throw refusal("Write has(a.b).");
  }
  if (name === "default") {
    if (first && second && args.length === 2) return { op: "default", value: first, fallback: second };
    throw refusal("Write default(a.b, fallback).");
  }
  const macro = LOOPS.find((other) => other === name);
  return macro ? loop(macro, args) : { op: "call", name, args };
}

function loop(macro: (typeof LOOPS)[number], args: Node[]): Loop {
  const [over, item, first, second] = args;
  if (!over || item?.op !== "name" || !first || args.length > (macro === "map" ? 4 : 3)) {
    throw refusal(`Write list.${macro}(x, …), where x names each item.`);
  }
  const head = { variable: item.name, over };
  if (macro === "map") return { ...head, op: "collect", test: second && first, body: second ?? first };
  if (macro === "filter") return { ...head, op: "collect", test: first, body: item };
  return { ...head, op: macro, test: first };
}
