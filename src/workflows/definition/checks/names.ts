import { suggest } from "../../../base/wording.ts";
import type { Reference } from "../../expressions/check.ts";
import { mayFollowDot } from "../../expressions/wording.ts";
import type { Body, Bundle, Input, Step } from "../types.ts";
import type { Graph } from "./needs.ts";

/** What an expression can see from where it is. */
export interface Sight {
  names: string[];
  inputs: Record<string, Input>;
  graph: Graph;
  children: Bundle["children"];
  /** The step that it is in. `outputs` is in none, and sees them all. */
  step?: Step;
  /** In a `compensate`, the body that it undoes. */
  undone?: Body;
}

const IN_A_RUN = "a run, and a trigger sees only event";
const IN_A_FAN_OUT = "the do of a for_each";

const HOMES = new Map([
  ["inputs", IN_A_RUN],
  ["steps", IN_A_RUN],
  ["run", IN_A_RUN],
  ["item", IN_A_FAN_OUT],
  ["index", IN_A_FAN_OUT],
  ["output", "a compensate"],
  ["event", "a trigger. Pass what you need as an input"],
]);

export const BUILT_IN_NAMES = [...HOMES.keys()];

export function referenceProblem({ name, path }: Reference, sight: Sight): string | undefined {
  const [field] = path;
  if (!sight.names.includes(name)) return `uses ${name}, ${whyUnknown(name, sight)}`;
  if (name === "steps") return stepProblem(path, sight);
  if (name === "run") return fieldProblem(name, field, ["id", "workflow", "started_at"]);
  if (name === "output" && sight.undone) return outputProblem(name, field, sight.undone, sight);
  return name === "inputs" ? keyProblem(name, field, sight.inputs) : undefined;
}

function whyUnknown(name: string, { names, inputs, graph }: Sight): string {
  if (HOMES.has(name)) return `which is only known in ${HOMES.get(name)}`;
  if (names.includes("steps") && graph.steps.has(name)) return `which is unknown. Write steps.${name}.output`;
  if (names.includes("inputs") && Object.hasOwn(inputs, name))
    return `which is unknown. Write inputs.${name}`;
  return `which is unknown. ${suggest(name, [...new Set(names)])}`;
}

function stepProblem([id, field, inner]: string[], sight: Sight): string | undefined {
  const { graph, step, undone } = sight;
  if (id === undefined)
    return "uses steps as a whole, or with a computed id. Name the step, as in steps.ID.output";
  const used = graph.steps.get(id);
  if (!used) return fieldProblem("steps", id, [...graph.steps.keys()]);
  const name = spelt("steps", id);
  if (id === step?.id) {
    if (!undone) return `uses ${name}, which is this very step. Only its compensate can`;
  } else if (step && !graph.follows(step, id)) {
    return `uses ${name}, which may not be done by then. Add ${id} to the needs of ${step.id}`;
  }
  if (field === "output") return outputProblem(`${name}.output`, inner, used, sight);
  return fieldProblem(name, field, ["output", "status", "error", ...(used.for_each ? ["errors"] : [])]);
}

function outputProblem(name: string, field: string | undefined, body: Body, { children }: Sight) {
  if (body.run) return fieldProblem(name, field, ["stdout", "stderr", "exit_code"]);
  if (body.human) return fieldProblem(name, field, ["approved", "reason"]);
  if (body.ui) return fieldProblem(name, field, ["action", "values"]);
  const child = body.workflow && children[body.workflow.name];
  return child && keyProblem(name, field, child.definition.outputs ?? {});
}

/** The keys are listed only for a problem, since there can be thousands of both. */
function keyProblem(name: string, key: string | undefined, record: object): string | undefined {
  return key === undefined || Object.hasOwn(record, key)
    ? undefined
    : fieldProblem(name, key, Object.keys(record));
}

function fieldProblem(name: string, field: string | undefined, fields: string[]): string | undefined {
  if (field === undefined || fields.includes(field)) return undefined;
  return `uses ${spelt(name, field)}, which does not exist. ${suggest(field, fields)}`;
}

function spelt(name: string, field: string): string {
  return mayFollowDot(field) ? `${name}.${field}` : `${name}['${field}']`;
}

/** CEL reads `steps.my-step` as a subtraction, and its own complaint about that would be no help. */
export function bracketHint(text: string, { graph, inputs }: Sight): string | undefined {
  for (const [written, name = "", field = ""] of text.matchAll(/\b(steps|inputs)\.([\w-]+)/g)) {
    const exists = name === "steps" ? graph.steps.has(field) : Object.hasOwn(inputs, field);
    if (exists && spelt(name, field) !== written)
      return `uses ${written}, which must be written ${spelt(name, field)}`;
  }
  return undefined;
}
