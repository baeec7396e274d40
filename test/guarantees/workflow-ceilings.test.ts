import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { costOf } from "../support/billing-model.ts";
import { eventsIn } from "../support/in-process.ts";
import { eventually } from "../support/processes.ts";
import { hangs } from "../support/scripted-model.ts";
import { storedBytes } from "../support/vault.ts";
import { answering, asks, fanOut, promptOf, range } from "../support/workflow-models.ts";
import { cel, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { FAKE_KEY, World } from "../support/world.ts";

/** An item is billed 1,100 tokens, or $0.0101. Its worst case is some 2,300 tokens, or $0.0113. */
const FACTS = { max_output_tokens: 1000 };
const THREE_ITEMS_USD = 0.033;

async function billedWorld(options = {}, facts = {}) {
  const world = new World();
  const provider = answering({ replyTokens: 999, ...options });
  return { world, provider, model: await world.useModel(provider.script, { ...FACTS, ...facts }) };
}

const finishedItems = (run, step = "each") => run.steps[step].output.filter((output) => output !== null);

test("a fan-out that reaches its ceiling launches nothing more, and keeps its finished items", async () => {
  const { world, provider, model } = await billedWorld();
  const text = `steps:
  - id: each
    for_each: ${JSON.stringify(range(60))}
    max_total_cost_usd: ${THREE_ITEMS_USD}
    on_error: continue
    retry: { attempts: 3, delay: 0.01 }
    do:
      model: { prompt: "item ${cel("item")}" }
  - id: after
    needs: [each]
    model: { prompt: after }
`;
  const run = await runWorkflow(world, text);
  expect(run.code).toBe(4);
  expect(model.requests).toHaveLength(3);
  expect(provider.billed()).toBeLessThanOrEqual(THREE_ITEMS_USD);
  expect(finishedItems(run)).toEqual(["re: item 0", "re: item 1", "re: item 2"]);
  expect(run.result.status).toBe("limit");
  expect(run.result.error.message).toMatch(
    /^Step each\[3\] .* max_total_cost_usd of 0.033 .*flow\.yaml:4\)\.$/,
  );
  expect(run.result.error.remedy).toContain("start a new run");
  expect(run.ofType("step_finished").every(({ attempt }) => attempt === 1)).toBe(true);

  const retried = await workflow(world, ["resume", run.result.id, "--retry"]);
  expect([retried.code, model.requests.length]).toEqual([4, 3]);
});

test("an item that waits for room is not launched once another has found none, though it would fit", async () => {
  const { world, model } = await billedWorld();
  const items = ["first", "long ".repeat(2000), "short", "short"];
  const run = await runWorkflow(world, { steps: [fanOut(items, { max_total_tokens: 12_000 })] });
  expect(run.code).toBe(4);
  expect(model.requests.map(promptOf)).toEqual(["item first"]);
  expect(["each[1]", "each[2]"].map((step) => run.steps[step].status)).toEqual(["limit", "cancelled"]);

  // Here the short one arrives after the long one's refusal, but before the fan-out has heard of it.
  const unlessNull = { if: cel("item != null"), ...asks(cel("item")) };
  const late = fanOut([items[1] + items[1], null, "short"], {
    max_total_tokens: 12_000,
    max_concurrent: 2,
    do: unlessNull,
  });
  await runWorkflow(world, {
    steps: [
      { id: "first", ...asks("first") },
      { ...late, needs: ["first"] },
    ],
  });
  expect(model.requests.map(promptOf)).toEqual(["item first", "first"]);
});

test("a call that is under way when its fan-out reaches the ceiling finishes, and is kept", async () => {
  const refusal = expect.objectContaining({ type: "step_finished", step: "each[1]", status: "limit" });
  const before = () => eventually(async () => expect(await eventsIn(world, "r1")).toContainEqual(refusal));
  const { world, model } = await billedWorld({ before });
  const steps = [fanOut(["first", "long ".repeat(4000)], { max_total_tokens: 12_000 })];
  const run = await runWorkflow(world, { steps }, ["--id", "r1"]);
  expect([run.code, finishedItems(run), model.requests.length]).toEqual([4, ["re: item first"], 1]);
});

test("a token ceiling trips at zero cost, and a cost ceiling refuses a model with no price", async () => {
  const { world, provider, model } = await billedWorld({}, { input_usd_per_mtok: 0, output_usd_per_mtok: 0 });
  const run = await runWorkflow(world, {
    steps: [fanOut(60, { max_total_tokens: 5000, max_total_cost_usd: 1 })],
  });
  expect([run.code, run.result.usage.cost_usd]).toEqual([4, 0]);
  expect(run.result.error.message).toContain("max_total_tokens of 5000");
  expect(finishedItems(run).length).toBeGreaterThanOrEqual(3);
  expect(provider.tokens()).toBeLessThanOrEqual(5000);

  const calls = model.requests.length;
  const unpriced = (ceiling) => ({
    steps: [fanOut(1, { ...ceiling, do: asks("hi", { model: "fake/other" }) })],
  });
  const refused = await runWorkflow(world, unpriced({ max_total_cost_usd: 1 }));
  expect(refused.stdout + refused.stderr).toContain("no known price, so max_total_cost_usd cannot be held");
  expect(model.requests).toHaveLength(calls);
  expect((await runWorkflow(world, unpriced({ max_total_tokens: 50_000 }))).code).toBe(0);
});

test("with no ceiling all 60 join in order, max_concurrent is reached and held, and usage is what was billed", async () => {
  const held = [];
  let mostAtOnce = 0;
  const before = () =>
    new Promise((answer) => {
      mostAtOnce = Math.max(mostAtOnce, held.push(answer));
      // The pause leaves time for a seventh to arrive.
      if (held.length === 6)
        void sleep(30).then(() =>
          held
            .splice(0)
            .reverse()
            .map((each) => each()),
        );
    });
  const { world, provider } = await billedWorld({ before });
  world.setPolicy({ limits: { max_steps: 2 } });
  const outputs = { all: cel("steps.each.output") };
  const run = await runWorkflow(world, { steps: [fanOut(60, { max_concurrent: 6 })], outputs });
  const inOrder = range(60).map((item) => `re: item ${item}`);
  expect([run.code, run.stderr, mostAtOnce]).toEqual([0, "", 6]);
  expect(run.result.outputs.all).toEqual(inOrder);
  expect(
    run
      .ofType("step_finished")
      .slice(0, 60)
      .map(({ output }) => output),
  ).not.toEqual(inOrder);

  const { total } = await world.json(["usage"]);
  expect(total.calls).toBe(60);
  for (const usage of [total, run.result.usage]) {
    expect(usage.input_tokens + usage.output_tokens).toBe(provider.tokens());
    expect(usage.cost_usd).toBeCloseTo(provider.billed(), 9);
  }
});

test.each([
  ["the workflow's limits", { limits: { max_cost_usd: THREE_ITEMS_USD } }, undefined],
  ["the policy's cap", {}, "max_cost_usd"],
  ["the daily cap", {}, "daily_cost_usd"],
])("a fan-out with no ceiling of its own draws on %s", async (_, own, setting) => {
  const { world, provider, model } = await billedWorld();
  if (setting) world.setPolicy({ limits: { [setting]: THREE_ITEMS_USD } });
  const run = await runWorkflow(world, { ...own, steps: [fanOut(12)] });
  expect([run.code, model.requests.length]).toEqual([4, 3]);
  expect(provider.billed()).toBeLessThanOrEqual(THREE_ITEMS_USD);
  expect(run.result.error.message).toContain(setting ? "policy.yaml:1" : "flow.yaml:3");
  if (!setting) return;

  expect(run.result.error.remedy).toContain(`paddock workflow resume ${run.result.id} --retry`);
  world.setPolicy({ limits: { [setting]: 1 } });
  const retried = await workflow(world, ["resume", run.result.id, "--retry"]);
  expect([retried.code, model.requests.length, finishedItems(retried).length]).toEqual([0, 12, 12]);
});

test("nested fan-outs and sub-workflows each have their ceiling, and share those above them", async () => {
  const { world, provider, model } = await billedWorld();
  const nested = (inner, outer) => {
    writeWorkflow(world, { limits: { max_cost_usd: THREE_ITEMS_USD }, steps: [fanOut(inner)] }, "child");
    const { id: _, ...again } = fanOut(2, { max_total_cost_usd: 0.065, do: { workflow: { name: "child" } } });
    return runWorkflow(world, { steps: [fanOut(2, { max_total_cost_usd: outer, do: again })] });
  };
  expect([(await nested(3, 1)).code, model.requests.length]).toEqual([0, 12]);

  provider.bills.length = 0;
  const byOuter = await nested(3, 0.05);
  expect(byOuter.result.error.message).toContain("max_total_cost_usd of 0.05 ");
  expect(provider.billed()).toBeLessThanOrEqual(0.05);

  const byChild = await nested(4, 1);
  expect(byChild.code).toBe(4);
  expect(byChild.result.error.message).toMatch(
    /max_cost_usd of 0.033 .*child\.yaml:3|max_total_cost_usd of 0.065 /,
  );
  writeWorkflow(world, { limits: { max_cost_usd: THREE_ITEMS_USD }, steps: [fanOut(9)] }, "child");
  const alone = await runWorkflow(world, { steps: [{ id: "sub", workflow: { name: "child" } }] });
  expect(alone.result.error.message).toMatch(/max_cost_usd of 0.033 .*child\.yaml:3/);
  expect(finishedItems(alone, "sub/each")).toHaveLength(3);
});

test("a ceiling holds across SIGKILL and resume, and the calls that were cut off are charged as estimates", async () => {
  let arrived = 0;
  const before = () => ([3, 4].includes(++arrived) ? hangs() : undefined);
  const { world, provider, model } = await billedWorld({ before });
  const file = writeWorkflow(world, {
    steps: [fanOut(60, { max_total_cost_usd: 0.066, max_concurrent: 2 })],
  });
  const first = world.start(["workflow", "run", file, "--id", "killed", "--json"]);
  await vi.waitFor(() => expect(arrived).toBe(4), { timeout: 30_000 });
  first.child.kill("SIGKILL");
  await first.finished;

  const run = await workflow(world, ["resume", "killed"]);
  expect([run.code, model.requests.length]).toEqual([4, 6]);
  expect(finishedItems(run)).toEqual(range(4).map((item) => `re: item ${item}`));
  const cutOffAtMost = 2 * costOf({ prompt_tokens: 100, completion_tokens: 1000 });
  expect(run.result.usage.estimated).toBe(true);
  expect(run.result.usage.cost_usd).toBeGreaterThan(provider.billed() + cutOffAtMost);
  expect(run.result.usage.cost_usd).toBeLessThanOrEqual(0.066);
  expect((await world.json(["usage"])).total).toMatchObject({ calls: 6, estimated_calls: 2 });
});

test("model rules hold on a step's alias, and on calls that wait while the policy is tightened", async () => {
  let before = () => {};
  const { world, model } = await billedWorld({ before: () => before() });
  world.configure({ aliases: { fast: "fake/coder" } });
  const definition = { steps: [fanOut(4, { max_total_tokens: 4000, do: asks("hi", { model: "fast" }) })] };
  for (const deny of ["fast", "fake/coder"]) {
    world.setPolicy({ models: { deny: [deny] } });
    expect([(await runWorkflow(world, definition)).code, model.requests.length]).toEqual([3, 0]);
  }

  world.setPolicy({ models: { allow: ["fake/*"] } });
  before = () => {
    world.setPolicy({ models: { deny: ["fast"] } });
    return sleep(1500);
  };
  const run = await runWorkflow(world, definition);
  expect([run.code, model.requests.length]).toEqual([3, 1]);
  expect(finishedItems(run)).toEqual(["re: hi"]);
  // Any of those that wait may be the first to look at the policy again.
  const waiter = expect.stringMatching(/^each\[[1-3]\]$/);
  expect(run.ofType("model_call")[1]).toMatchObject({ step: waiter, decision: { verdict: "deny" } });
});

test("a secret in a model step's reply reaches no sink", async () => {
  const escaped = [...FAKE_KEY].map((letter) => `\\u00${letter.charCodeAt(0).toString(16)}`).join("");
  const replies = {
    text: `kept ${FAKE_KEY}`,
    json: `{"kept": "${escaped}"}`,
    broken: `{"kept": ${FAKE_KEY}}`,
  };
  const { world, model } = await billedWorld({ reply: (prompt) => replies[prompt] ?? "ok" });
  const schema = { type: "object" };
  const run = await runWorkflow(world, {
    steps: [
      { id: "text", ...asks("text") },
      { id: "json", ...asks("json", { schema }) },
      { id: "broken", on_error: "continue", ...asks("broken", { schema }) },
      { id: "next", needs: ["text", "json"], ...asks(cel("[steps.text.output, steps.json.output]")) },
    ],
  });
  expect([run.code, run.steps.broken.status]).toEqual([0, "failed"]);
  const trail = await world.paddock(["audit", "export"]);
  const stored = storedBytes(world);
  for (const sink of [run.stdout, stored, model.everything()]) expect(sink).toContain("kept");
  expect(trail.stdout).toContain('"step":"broken"');
  for (const sink of [run.stdout, run.stderr, trail.stdout, stored, model.everything()]) {
    expect(sink).not.toContain(FAKE_KEY.slice(0, 9));
  }
});
