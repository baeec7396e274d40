import { parseLines, type World } from "./world.ts";

/** An expression, which a template literal would take for its own. */
export const cel = (text) => `$\{{ ${text} }}`;

/** Saves a definition, as an object or as text, among the project's workflows. Returns its path. */
export function writeWorkflow(world: World, definition, name = "flow") {
  const path = `.paddock/workflows/${name}.yaml`;
  world.write({ [path]: typeof definition === "string" ? definition : JSON.stringify(definition, null, 1) });
  return path;
}

/** `paddock workflow run` or `resume` with --json, and its events parsed. */
export async function workflow(world: World, args, options = undefined) {
  const run = await world.paddock(["workflow", ...args, "--json"], options);
  const events = parseLines(run.stdout);
  const ofType = (type) => events.filter((event) => event.type === type);
  /** The last attempt of each step, by its path. */
  const steps = Object.fromEntries(ofType("step_finished").map((event) => [event.step, event]));
  return { ...run, events, result: events.at(-1), ofType, steps };
}

export function runWorkflow(world: World, definition, flags = [], options = undefined) {
  return workflow(world, ["run", writeWorkflow(world, definition), ...flags], options);
}

/** A definition of these steps, by id, in which none stops the others by failing. */
export function each(steps) {
  return { steps: Object.entries(steps).map(([id, step]) => ({ id, on_error: "continue", ...step })) };
}
