// Each call has one meter, so many expressions in one value share the limits on cost and size.
import type { Json } from "../../base/json.ts";
import type { Expression } from "./check.ts";
import { compileCondition, compileTemplate } from "./compile.ts";
import { Evaluator } from "./evaluate.ts";
import { explain, invalid } from "./explain.ts";
import { Failure } from "./failure.ts";
import { Meter } from "./meter.ts";
import { toResult, toText } from "./results.ts";
import { ExpressionError, type Scope } from "./scope.ts";
import type { Node } from "./syntax.ts";
import { OPEN } from "./template.ts";

/** A string that is one expression gives its value, and any other gives text. The result may share the scope's data. */
export function render(value: Json, scope: Scope): Json {
  return renderValue(value, new Evaluator(scope, new Meter()));
}

export function renderText(value: string, scope: Scope): string {
  return value.includes(OPEN) ? fill(value, new Evaluator(scope, new Meter())) : value;
}

export function holds(condition: boolean | string, scope: Scope): boolean {
  if (typeof condition === "boolean") return condition;
  const evaluator = new Evaluator(scope, new Meter());
  return run(compileCondition(condition), scope, (tree) => evaluator.boolOf(tree, "A condition"));
}

function renderValue(value: Json, evaluator: Evaluator): Json {
  if (typeof value === "string" && value.includes(OPEN)) {
    const { whole } = compileTemplate(value);
    if (!whole) return fill(value, evaluator);
    return run(whole, evaluator.scope, (tree) => toResult(evaluator.evaluate(tree), evaluator.meter));
  }
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => renderValue(item, evaluator));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, renderValue(item, evaluator)]));
}

function fill(template: string, evaluator: Evaluator): string {
  const textOf = (tree: Node) => {
    const text = toText(evaluator.evaluate(tree), evaluator.meter);
    evaluator.meter.addResult(text.length);
    return text;
  };
  let filled = "";
  for (const part of compileTemplate(template).parts) {
    filled += typeof part === "string" ? part : run(part, evaluator.scope, textOf);
  }
  return filled;
}

function run<T>(expression: Expression, scope: Scope, work: (tree: Node) => T): T {
  if (!expression.tree) throw new ExpressionError(invalid(expression.source, expression.problems[0] ?? ""));
  try {
    return work(expression.tree);
  } catch (error) {
    throw error instanceof Failure ? explain(expression, error, scope) : error;
  }
}
