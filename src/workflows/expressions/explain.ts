import { listSome } from "../../base/wording.ts";
import type { Expression, Reference } from "./check.ts";
import type { Failure } from "./failure.ts";
import { ExpressionError, type Scope } from "./scope.ts";
import { Dict, List, type Value } from "./values.ts";
import { clip, pathText, preview, quote } from "./wording.ts";

const VALUES_SHOWN = 8;

export function invalid(source: string, problem: string): string {
  return `The expression ${quote(source)} is not valid. ${problem}`;
}

export function explain(expression: Expression, failure: Failure, scope: Scope): ExpressionError {
  const reached = expression.references.flatMap((reference) => reach(reference, scope));
  const involved = [...new Map([...failure.variables, ...reached])];
  const shown = involved.map(([name, value], index) =>
    index < VALUES_SHOWN ? `${clip(name)} = ${preview(value)}` : name,
  );
  const values = shown.length > 0 ? ` Values: ${listSome(shown, VALUES_SHOWN)}.` : "";
  return new ExpressionError(
    `The expression ${quote(expression.source)} failed. ${failure.reason()}${values}`,
  );
}

/** As much of the path as exists, and the value there. */
function reach({ name, path }: Reference, scope: Scope): Array<[string, Value]> {
  let value = new Dict(scope, "json").get(name);
  if (value === undefined) return [];
  const followed: string[] = [];
  for (const key of path) {
    const next = step(value, key);
    if (next === undefined) break;
    value = next;
    followed.push(key);
  }
  return [[pathText(name, followed), value]];
}

function step(from: Value, key: string): Value | undefined {
  if (from instanceof Dict) return from.get(key);
  return from instanceof List && /^\d+$/.test(key) && Number(key) < from.size
    ? from.at(Number(key))
    : undefined;
}
