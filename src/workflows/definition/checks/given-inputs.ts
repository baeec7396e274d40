import type { Json, JsonObject } from "../../../base/json.ts";
import { suggest } from "../../../base/wording.ts";
import { missingInputs, valueProblem } from "../inputs.ts";
import type { Report } from "../problems.ts";
import type { Input, Workflow } from "../types.ts";
import { hasExpression, isOneExpression } from "../walk.ts";

/** Defaults and choices fit their own type, and triggers give what the workflow takes. */
export function checkInputs(workflow: Workflow, report: Report): void {
  const { inputs = {}, on } = workflow.definition;
  for (const [name, input] of Object.entries(inputs)) {
    for (const [index, choice] of (input.enum ?? []).entries()) {
      const problem = valueProblem({ type: input.type }, choice);
      if (problem) report(`inputs.${name}.enum.${index}`, problem);
    }
    if (input.default === undefined) continue;
    if (input.required) report(`inputs.${name}`, "is required, so its default would never be used. Keep one");
    const problem = hasExpression(input.default)
      ? "cannot hold an expression. Work the value out in a set step"
      : valueProblem(input, input.default);
    if (problem) report(`inputs.${name}.default`, problem);
  }
  for (const kind of ["webhook", "schedule"] as const) {
    if (on?.[kind]) checkGiven(workflow, on[kind].inputs, `on.${kind}`, report);
  }
}

/** What `bindInputs` would refuse, as far as that is known before any expression has a value. */
export function checkGiven(
  { name, definition }: Workflow,
  given: JsonObject = {},
  at: string,
  report: Report,
): void {
  const declared = definition.inputs ?? {};
  for (const [key, value] of Object.entries(given)) {
    const problem = Object.hasOwn(declared, key)
      ? knownProblem(declared[key] as Input, value)
      : `is no input of ${name}. ${suggest(key, Object.keys(declared))}`;
    if (problem) report(`${at}.inputs.${key}`, problem);
  }
  const missing = missingInputs(definition, given);
  if (missing) report(`${at}.inputs`, `must give ${name} ${missing}`);
}

function knownProblem(input: Input, value: Json): string | undefined {
  if (!hasExpression(value)) return valueProblem(input, value);
  return typeof value === "string" && isOneExpression(value)
    ? undefined
    : valueProblem({ type: input.type }, value);
}
