// Random workflows, and a plain evaluator that says what each must come to. It shares no code with Paddock's.
import fc from "fast-check";
import { cel } from "../../support/workflows.ts";

const { graph: anyGraph } = fc.letrec((tie) => ({
  leaf: fc.record({
    kind: fc.constant("leaf"),
    add: fc.integer({ min: 1, max: 9 }),
    // How many of its first attempts fail.
    fails: fc.constantFrom(0, 0, 0, 0, 0, 0, 0, 0, 1, 9),
    attempts: fc.constantFrom(1, 2),
    undoes: fc.boolean(),
  }),
  items: fc.record({
    kind: fc.constant("items"),
    count: fc.nat(4),
    width: fc.integer({ min: 1, max: 3 }),
    each: tie("node"),
  }),
  steps: fc.record({ kind: fc.constant("steps"), graph: tie("graph") }),
  node: fc.oneof({ maxDepth: 2 }, { arbitrary: tie("leaf"), weight: 4 }, tie("items"), tie("steps")),
  graph: fc.array(
    fc.record({
      node: tie("node"),
      needs: fc.uniqueArray(fc.nat(5), { maxLength: 3 }),
      onlyIfEven: fc.constantFrom(false, false, true),
      goesOn: fc.constantFrom(false, false, true),
    }),
    { minLength: 1, maxLength: 6 },
  ),
}));

export { anyGraph };

const needsOf = ({ needs }, index) => needs.filter((need) => need < index);

/** A step's output as one number. What did not complete counts as nothing. */
function worthOf({ kind, each }, output, depth = 0) {
  if (kind === "leaf") return output;
  if (kind === "steps") return `${output}.total`;
  const name = `x${depth}`;
  return `sum(${output}.map(${name}, ${worthOf(each, name, depth + 1)}))`;
}

function worthOfStep(graph, index) {
  const step = `steps.s${index}`;
  const worth = worthOf(graph[index].node, `${step}.output`);
  const isWhole = graph[index].node.kind === "items" ? ` && size(${step}.errors) == 0` : "";
  return `(${step}.status == 'completed'${isWhole} ? ${worth} : 0)`;
}

/** Each workflow by name. `leafOf(node, value)` makes a leaf's body from the expression of its result. */
export function definitionsOf(rootGraph, leafOf, prefix = "w") {
  const definitions = {};
  function bodyOf(node, given, depth) {
    if (node.kind === "leaf") return leafOf(node, `${given} + ${node.add}`);
    if (node.kind === "steps") return { workflow: { name: define(node.graph), inputs: { n: cel(given) } } };
    const as = `i${depth}`;
    const each = bodyOf(node.each, `${given} + ${as}`, depth + 1);
    return { for_each: cel(`range(${node.count})`), as, max_concurrent: node.width, do: each };
  }
  function define(graph) {
    const name = `${prefix}${Object.keys(definitions).length}`;
    definitions[name] = {};
    const totalOf = (indexes) =>
      ["inputs.n", ...indexes.map((index) => worthOfStep(graph, index))].join(" + ");
    const steps = graph.map((step, index) => {
      const given = `(${totalOf(needsOf(step, index))})`;
      return {
        id: `s${index}`,
        needs: needsOf(step, index).map((need) => `s${need}`),
        ...(step.onlyIfEven && { if: cel(`${given} % 2 == 0`) }),
        ...(step.goesOn && { on_error: "continue" }),
        ...bodyOf(step.node, given, 0),
      };
    });
    definitions[name] = {
      inputs: { n: { type: "integer", default: 0 } },
      // A file need not list a step after those that it needs.
      steps: steps.toReversed(),
      outputs: { total: cel(totalOf([...graph.keys()])) },
    };
    return name;
  }
  define(rootGraph);
  return definitions;
}

/**
 * `total` is undefined if the run must fail. `leaves` has the result of every leaf that could complete; a run that
 * meets a failure may start fewer of them.
 */
export function evaluate(rootGraph, leafFails) {
  const leaves = new Map();
  let hasFailure = false;
  function ofNode(node, given, path, goesOn = false) {
    if (node.kind === "steps") return ofGraph(node.graph, given, `${path}/`);
    if (node.kind === "leaf") {
      hasFailure ||= leafFails(node);
      if (leafFails(node)) return undefined;
      leaves.set(path, given + node.add);
      return given + node.add;
    }
    const worths = Array.from({ length: node.count }, (_, i) =>
      ofNode(node.each, given + i, `${path}[${i}]`),
    );
    if (worths.includes(undefined)) return goesOn ? 0 : undefined;
    return worths.reduce((sum, worth) => sum + worth, 0);
  }
  function ofGraph(graph, n, prefix) {
    const worths = [];
    for (const [index, step] of graph.entries()) {
      const needed = needsOf(step, index).map((need) => worths[need]);
      const given = needed.reduce((sum, worth) => sum + worth, n);
      if (needed.includes(undefined)) worths.push(undefined);
      else if (step.onlyIfEven && given % 2 !== 0) worths.push(0);
      else
        worths.push(
          ofNode(step.node, given, `${prefix}s${index}`, step.goesOn) ?? (step.goesOn ? 0 : undefined),
        );
    }
    return worths.includes(undefined) ? undefined : worths.reduce((sum, worth) => sum + worth, n);
  }
  const total = ofGraph(rootGraph, 0, "");
  return { total, leaves, hasFailure };
}
