import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import { bundleOf, parseWorkflow } from "../../src/workflows/definition/load.ts";
import { Interpreter } from "../../src/workflows/interpreter/interpreter.ts";
import { cel, runWorkflow, writeWorkflow } from "../support/workflows.ts";
import { REPOSITORY, World } from "../support/world.ts";
import { anyGraph, definitionsOf, evaluate } from "./support/random-graphs.ts";

const RUN = { id: "r", workflow: "w0", started_at: "2030-01-01T00:00:00.000Z" };
const ERROR = { message: "It broke.", remedy: "" };

function bundleFrom(definitions) {
  const parse = (name) => parseWorkflow(`${name}.json`, Buffer.from(JSON.stringify(definitions[name])), true);
  return bundleOf(parse("w0"), async (name) => parse(name));
}

function effectLeaf({ fails, attempts, undoes }, value) {
  const compensate = undoes ? { run: "undo", env: { VALUE: cel("output") } } : undefined;
  return { tool: { name: "shell", with: { value: cel(value), fails } }, retry: attempts, compensate };
}

function answerTo({ work, attempt }, isWithdrawn) {
  if (work.type === "known") return work.outcome;
  if (isWithdrawn) return { status: "cancelled", output: null, error: ERROR, final: true };
  if (work.type === "run") return { status: "completed", output: work.env.VALUE };
  if (attempt <= work.input.fails) return { status: "failed", output: null, error: ERROR };
  return { status: "completed", output: work.input.value };
}

/** Answers what the interpreter asks for, one at a time, in an order that `seed` decides. Returns all that passed. */
async function play(bundle, seed, Class = Interpreter) {
  const open = [];
  const trace = [];
  const ask = (key, request, answer) =>
    new Promise((resolve) => {
      trace.push({ asked: key, request });
      open.push({ key, request, answer, resolve });
    });
  const engine = {
    perform: (task) => ask(`${task.step}#${task.attempt}`, task, (gone) => answerTo(task, gone)),
    sleep: (timer) => ask(timer.key, timer, (gone) => !gone),
    announce: (attempt) => trace.push({ announced: attempt }),
    withdraw(key) {
      // Some have begun by then, and finish.
      for (const each of open) if (each.key === key) each.isWithdrawn = key.length % 2 === 0;
    },
  };
  let outcome: unknown;
  new Class(engine, { bundle, inputs: { n: 0 }, run: RUN }).run().then((ended) => {
    outcome = ended;
  });
  for (let state = seed; ; state = (state * 48_271) % 2_147_483_647) {
    await nextTurn();
    if (open.length === 0) return { outcome, trace };
    expect(outcome).toBeUndefined();
    const [{ request, answer, resolve, isWithdrawn }] = open.splice(state % open.length, 1);
    trace.push({ request, answer: answer(isWithdrawn) });
    resolve(answer(isWithdrawn));
  }
}

const completions = (trace, type) =>
  trace.filter(({ request, answer }) => request?.work?.type === type && answer?.status === "completed");
const seeds = fc.integer({ min: 1, max: 2_000_000_000 });
const usesUpAttempts = ({ fails, attempts }) => fails >= attempts;

test("random graphs come to what a plain evaluator says, in whatever order their steps finish", async () => {
  const seen = { completed: 0, failed: 0, compensated: 0 };
  const property = fc.asyncProperty(anyGraph, seeds, async (graph, seed) => {
    const expected = evaluate(graph, usesUpAttempts);
    const bundle = await bundleFrom(definitionsOf(graph, effectLeaf));
    const { outcome, trace } = await play(bundle, seed);
    const done = completions(trace, "tool").map(({ request, answer }) => [request.step, answer.output]);
    const undone = completions(trace, "run").map(({ request, answer }) => [request.step, answer.output]);

    expect(outcome.status).toBe(expected.total === undefined ? "failed" : "completed");
    if (expected.total !== undefined) expect(outcome.output).toEqual({ total: expected.total });
    expect(new Map(done).size).toBe(done.length);
    for (const [step, value] of done) expect(value).toBe(expected.leaves.get(step));
    if (!expected.hasFailure) expect([new Map(done), undone]).toEqual([expected.leaves, []]);
    if (outcome.status === "failed") {
      const undoable = new Set(stepsWithUndo(graph));
      const due = done.filter(([step]) => undoable.has(step.replace(/\[\d+\]/g, "[]")));
      const inReverse = due.toReversed().map(([step, value]) => [`${step}:compensate`, String(value)]);
      // Under `on_error: continue` a part is undone by itself, sooner.
      const isWhole = !JSON.stringify(graph).includes('"goesOn":true');
      expect(isWhole ? undone : undone.toSorted()).toEqual(isWhole ? inReverse : inReverse.toSorted());
      if (isWhole && undone.length > 1) seen.compensated++;
    }
    seen[outcome.status]++;
    // The same answers in the same order bring the same requests, which is all that a resume relies on.
    expect(await play(bundle, seed)).toEqual({ outcome, trace });
  });
  await fc.assert(property, { seed: 20_300_101, numRuns: 400 });
  for (const amount of Object.values(seen)) expect(amount).toBeGreaterThan(0);
});

function stepsWithUndo(graph, prefix = "") {
  const within = (node, path) => {
    if (node.kind === "leaf") return node.undoes ? [path] : [];
    return node.kind === "items" ? within(node.each, `${path}[]`) : stepsWithUndo(node.graph, `${path}/`);
  };
  return graph.flatMap(({ node }, index) => within(node, `${prefix}s${index}`));
}

test("the built CLI agrees with that evaluator", async () => {
  const setLeaf = ({ fails }, value) => ({
    set: cel(fails > 0 ? `(${value}) / (inputs.n - inputs.n)` : value),
  });
  const world = new World();
  const graphs = fc.sample(anyGraph, { seed: 7, numRuns: 12 });
  const calls = graphs.map((graph, index) => {
    for (const [name, each] of Object.entries(definitionsOf(graph, setLeaf, `g${index}_`)))
      writeWorkflow(world, each, name);
    return { id: `g${index}`, on_error: "continue", workflow: { name: `g${index}_0` } };
  });
  const { steps } = await runWorkflow(world, { steps: calls });
  const statuses = new Set();
  for (const [index, graph] of graphs.entries()) {
    const { total } = evaluate(graph, ({ fails }) => fails > 0);
    const ended = steps[`g${index}`];
    expect(ended).toMatchObject(total === undefined ? { status: "failed" } : { output: { total } });
    statuses.add(ended.status);
  }
  expect(statuses).toEqual(new Set(["completed", "failed"]));
});

test("the interpreter runs where there is no Node, no clock, no timer and no randomness", async () => {
  const { outputFiles } = await build({
    entryPoints: [join(REPOSITORY, "src/workflows/interpreter/interpreter.ts")],
    bundle: true,
    platform: "browser",
    globalName: "paddock",
    write: false,
  });
  const barred = "Date.now = Math.random = () => { throw new Error('barred'); };";
  const Bare = runInNewContext(`${barred}${outputFiles[0].text};paddock.Interpreter`, {
    TextEncoder,
    TextDecoder,
  });
  for (const graph of fc.sample(anyGraph, { seed: 11, numRuns: 20 })) {
    const bundle = await bundleFrom(definitionsOf(graph, effectLeaf));
    expect(JSON.stringify(await play(bundle, 5, Bare))).toBe(JSON.stringify(await play(bundle, 5)));
  }
});
