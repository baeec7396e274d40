import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { billingScript, costOf } from "../support/billing-model.ts";
import { expectProblem } from "../support/expectations.ts";
import { eventually } from "../support/processes.ts";
import { call, calls, DONE, hangs, says } from "../support/scripted-model.ts";
import { chatStream } from "../support/wire/openai-chat.ts";
import { World } from "../support/world.ts";

const using = (prompt_tokens, completion_tokens, step = DONE) => ({
  ...step,
  usage: { prompt_tokens, completion_tokens },
});

function otherProject(world, name = "other") {
  const cwd = join(world.base, name);
  mkdirSync(cwd);
  return { cwd };
}

describe("model rules", () => {
  test("hold on the requested and the resolved name, at the start, on a switch and on resume", async () => {
    const world = new World(
      {},
      { policy: { models: { allow: ["fake/*"], deny: ["*/*-preview", "cheap"] } } },
    );
    const model = await world.useModel([DONE, DONE]);
    const { fake } = world.config.providers;
    world.configure({
      providers: { fake, other: fake },
      aliases: { next: "fake/coder-preview", cheap: "fake/coder", fake: "other/coder", good: "fake/coder" },
    });
    for (const name of ["other/coder", "fake/coder-preview", "next", "cheap", "fake"]) {
      expectProblem(await world.run(["--model", name, "Go."]), 3, "model is refused", /policy\.yaml:1/);
    }
    expect(await world.json(["sessions", "list"])).toEqual([]);

    const { id } = (await world.run(["--model", "good", "Go."])).result;
    const before = await world.json(["sessions", "show", id]);
    expect(before.status).toBe("completed");
    expect((await world.run(["--resume", id, "--model", "next", "More."])).code).toBe(3);
    world.setPolicy({ models: { deny: ["fake/coder"] } });
    expect((await world.run(["--resume", id, "More."])).result.status).toBe("refused");
    expect(await world.json(["sessions", "show", id])).toEqual(before);
    expect(model.requests).toHaveLength(1);
  });

  test("a runtime that the policy leaves out is refused", async () => {
    const world = new World({}, { policy: { runtimes: { allow: ["codex"] } } });
    const model = await world.useModel([DONE]);
    expectProblem(await world.run(), 3, "runtime is refused", /policy\.yaml:1/);
    expect(model.requests).toEqual([]);
    world.setPolicy({ runtimes: { allow: ["codex", "native"] } });
    expect((await world.run()).code).toBe(0);
  });
});

describe("caps", () => {
  test("eight runs in two projects that share a daily cap spend between 90% and 100% of it", async () => {
    const world = new World({}, { policy: { limits: { daily_cost_usd: 1.5 } } });
    // The first calls are answered together, so that all eight hold a reservation at once.
    let arrivals = 0;
    const before = async () => {
      if (++arrivals <= 8) await eventually(() => expect(arrivals).toBeGreaterThanOrEqual(8));
    };
    const provider = billingScript({ before });
    await world.useModel(provider.script, { max_output_tokens: 1000 });
    const places = [{}, otherProject(world)];
    const runs = await Promise.all(
      Array.from({ length: 8 }, (_, index) => world.run(["Go."], places[index % 2])),
    );

    expect(runs.map(({ code }) => code)).toEqual(Array(8).fill(4));
    expect(runs[0].result.error.message).toMatch(/daily_cost_usd of 1.5 .*policy\.yaml:1/);
    expect(provider.billed()).toBeLessThanOrEqual(1.5);
    expect(provider.billed()).toBeGreaterThan(0.9 * 1.5);
    const { total, today } = await world.json(["usage"]);
    expect(total).toMatchObject({
      calls: provider.bills.length,
      cost_usd: expect.closeTo(provider.billed(), 9),
    });
    expect(today).toMatchObject([{ value: 1.5, spent_usd: total.cost_usd, reserved_usd: 0 }]);
  });

  test("a session's cost cap lowers the reply's cap, and the calls of a reply that is cut short do not run", async () => {
    const world = new World();
    const provider = billingScript({ replyTokens: 3000 });
    const model = await world.useModel(provider.script, { max_output_tokens: 4000 });
    const run = await world.run(["--max-cost-usd", "0.065", "Go."]);

    expect(run.result).toMatchObject({
      status: "limit",
      error: { message: expect.stringMatching(/cut short \(--max-cost-usd/) },
    });
    const caps = model.requests.map(({ body }) => body.max_tokens);
    expect(caps).toEqual([4000, run.ofType("model_call")[1].lowered_output_tokens]);
    expect(caps[1]).toBeLessThan(3000);
    expect(provider.billed()).toBeLessThanOrEqual(0.065);
    expect(await world.staged()).toEqual(["added 1.txt"]);

    // The cap is the session's: it outlasts the turn, until the flag raises it.
    const resume = ["--resume", run.result.id];
    expectProblem(await world.run([...resume, "More."]), 4, "on an earlier turn");
    expect(model.requests).toHaveLength(2);
    await world.run([...resume, "--max-cost-usd", "0.15"]);
    expect(model.requests.length).toBeGreaterThan(2);
    expect(provider.billed()).toBeLessThanOrEqual(0.15);
  });

  test("a call is not refused while the floor's worth of room remains", async () => {
    const world = new World();
    const free = { input_usd_per_mtok: 0, output_usd_per_mtok: 1000 };
    const model = await world.useModel([DONE], free);
    const floor = LIMITS.outputFloorTokens;
    expect((await world.run(["--max-cost-usd", String((floor - 1) / 1000), "Go."])).code).toBe(4);
    expect(model.requests).toEqual([]);
    expect((await world.run(["--max-cost-usd", String(floor / 1000), "Go."])).code).toBe(0);
    expect(model.requests[0].body.max_tokens).toBe(floor);
  });

  test("the token cap trips by itself, on a model with no price, where a cost cap is an error", async () => {
    // The model never finishes, so without this a cap that failed would show only as a timeout.
    const max_steps = 20;
    const world = new World({}, { policy: { limits: { max_tokens: 40_000, max_steps } } });
    const provider = billingScript();
    await world.useModel(provider.script);
    world.configure({ models: {} });
    const run = await world.run();
    const tokens = provider.bills.reduce((sum, bill) => sum + bill.prompt_tokens + bill.completion_tokens, 0);
    expect(tokens).toBeGreaterThan(25_000);
    expect(tokens).toBeLessThanOrEqual(40_000);
    expectProblem(run, 4, "max_tokens of 40000");

    const calls = provider.bills.length;
    for (const setting of ["max_cost_usd", "daily_cost_usd"]) {
      world.setPolicy({ limits: { [setting]: 5, max_steps } });
      expectProblem(await world.run(), 2, "no known price", setting, "input_usd_per_mtok");
    }
    expect(provider.bills).toHaveLength(calls);
  });

  test("zero, a negative or an infinite cap is an error, as is a flag above a file's", async () => {
    const world = new World();
    const model = await world.useModel([DONE]);
    for (const limit of ["max_cost_usd: -1", "daily_cost_usd: .inf", "max_cost_usd: .nan", "max_tokens: 0"]) {
      world.setPolicy(`limits:\n  ${limit}`);
      expectProblem(await world.run(), 2, `policy.yaml:2: limits.${limit.split(":")[0]}`);
    }
    world.setPolicy({ limits: { max_cost_usd: 5 } });
    for (const value of ["0", "Infinity"])
      expectProblem(await world.run(["--max-cost-usd", value, "Go."]), 2, "above 0");
    expectProblem(
      await world.run(["--max-cost-usd", "6", "Go."]),
      2,
      /above the limit of 5 in .*policy\.yaml:1/,
    );
    expect(model.requests).toEqual([]);
  });

  test("a project's daily cap counts that project alone, from before the cap was set", async () => {
    const world = new World();
    const model = await world.useModel([using(100_000, 0), using(150_000, 0), DONE], {
      max_output_tokens: 1000,
    });
    await world.run();
    await world.run(["Go."], otherProject(world));
    world.write({ ".paddock/policy.yaml": "limits: { daily_cost_usd: 0.1 }" });
    expectProblem(await world.run(), 4, "$0.1 used");
    world.write({ ".paddock/policy.yaml": "limits: { daily_cost_usd: 0.13 }" });
    expect((await world.run()).code).toBe(0);
    expect(model.requests).toHaveLength(3);
  });

  test("a prefix that the provider has counted is not reckoned by its bytes, after a resume too", async () => {
    const world = new World();
    const read = calls(call("glob", { pattern: "*" }));
    const model = await world.useModel([using(20_000, 10, read), using(20_000, 10), using(20_000, 10)]);
    // By its bytes, the second call alone would need 100,000 of the 95,000 that are left.
    const run = await world.run(["--max-tokens", "115000", "-"], { stdin: "word ".repeat(20_000) });
    expect(run.code).toBe(0);
    // 40,020 are used. This leaves too little to count the system prompt and the tools again.
    expect((await world.run(["--resume", run.result.id, "--max-tokens", "62000", "More."])).code).toBe(0);
    expect(model.requests).toHaveLength(3);
  });

  test("retries and compaction draw on the cap, and a broken stream is charged as an estimate", async () => {
    const world = new World();
    const breaks = (_request, response) => {
      chatStream(response).delta({ content: "Half a" });
      response.end();
    };
    const read = calls(call("glob", { pattern: "*" }));
    await world.useModel([breaks, using(19_000, 10, read), using(3000, 50, says("Notes.")), DONE], {
      context_tokens: 20_000,
    });
    const run = await world.run(["--max-cost-usd", "1", "Go."]);
    expect(run.ofType("model_call").map(({ purpose }) => purpose)).toEqual([
      "step",
      "step",
      "compaction",
      "step",
    ]);
    const [broken] = run.ofType("model_result");
    expect(broken.usage).toMatchObject({ estimated: true, output_tokens: 2 });
    const reported = costOf({ prompt_tokens: 22_100, completion_tokens: 70 });
    const { total } = await world.json(["usage"]);
    expect(total).toMatchObject({
      calls: 4,
      estimated_calls: 1,
      cost_usd: expect.closeTo(reported + broken.usage.cost_usd, 9),
    });
  });

  test("reasoning that a provider counts only in its total is charged", async () => {
    const usage = {
      prompt_tokens: 1500,
      completion_tokens: 20,
      total_tokens: 3020,
      completion_tokens_details: { reasoning_tokens: 1500 },
    };
    const { result } = await new World().turn([{ ...DONE, usage }]);
    expect(result.usage).toMatchObject({ output_tokens: 1520, cost_usd: 0.0167 });
  });

  test("a plan that a limit stopped is still a plan when it is carried on", async () => {
    const world = new World();
    const write = calls(call("write_file", { path: "a", content: "" }));
    const first = await world.turn([write, write, DONE], ["--plan", "--max-steps", "1"]);
    expect((await world.run(["--resume", first.result.id])).code).toBe(0);
    expect(first.model.toolOutputs()[1]).toMatch("read-only mode");
  });

  test("near the cap a call waits for another to settle, and that is not working time", async () => {
    // There is room for the second at once, if its cap were lowered.
    const world = new World({}, { policy: { limits: { daily_cost_usd: 0.08 } } });
    let finishFirst = () => {};
    const slow = () => new Promise((resolve) => (finishFirst = () => resolve(DONE)));
    const model = await world.useModel([slow, DONE], { max_output_tokens: 4000 });
    const first = world.run();
    await eventually(() => expect(model.requests).toHaveLength(1));
    const second = world.start(["run", "--max-seconds", "4", "Go."]);
    const isWaiting = () => second.printed().includes("Waiting for other calls");
    await eventually(() => expect(isWaiting() || model.requests.length > 1).toBe(true));
    await sleep(2000);
    expect(model.requests).toHaveLength(1);
    finishFirst();
    expect([(await first).code, (await second.finished).code]).toEqual([0, 0]);
    expect(model.requests[1].body.max_tokens).toBe(4000);
  });

  test("a reservation left by a crash is charged as a labelled estimate, and holds up nobody", async () => {
    const world = new World({}, { policy: { limits: { daily_cost_usd: 0.08 } } });
    const model = await world.useModel([hangs, DONE], { max_output_tokens: 4000 });
    const killed = world.start(["run", "Go."]);
    await eventually(() => expect(model.requests).toHaveLength(1));
    killed.child.kill("SIGKILL");
    await killed.finished;

    const [next] = await Promise.all([world.run(), eventually(() => expect(model.requests).toHaveLength(2))]);
    expect(next.code).toBe(0);
    expect(next.ofType("notice")).toEqual([]);
    expect(model.requests[1].body.max_tokens).toBeLessThan(4000);
    const crashed = (await world.json(["sessions", "list"])).find(({ status }) => status === "interrupted");
    expect(crashed.usage).toMatchObject({ estimated: true, output_tokens: 4000 });
    expect(crashed.usage.input_tokens).toBeGreaterThan(model.requests[0].raw.length);
  });
});

test("usage is summed by day, project, agent and model, as a chart, JSON or CSV", async () => {
  const world = new World({ ".paddock/agents/odd.yaml": 'name: "=odd, \\"one\\""' });
  await world.useModel([using(1_000_000, 0), using(250_000, 0), using(7, 3)]);
  await world.run();
  await world.run(["--agent", "odd", "Go."]);
  await world.run(["--model", "fake/unpriced", "Go."], otherProject(world));

  const costs = async (...flags) =>
    (await world.json(["usage", ...flags])).rows.map(({ cost_usd }) => cost_usd);
  expect(await costs("--by", "project")).toEqual([0, 1.25]);
  expect(await costs("--by", "agent", "--here")).toEqual([0.25, 1]);
  expect(await costs("--until", "2020-01-01")).toEqual([]);
  const chart = (await world.paddock(["usage", "--by", "agent,model"])).stdout;
  expect(chart).toMatch(/default fake\/coder +█{40} +\$1\.00 +1\.0M tokens {2}1 call\n.* █{10} +\$0\.25/);
  expect(chart).toMatch(/fake\/unpriced +no price/);
  const csv = (await world.paddock(["usage", "--by", "day,agent", "--csv"])).stdout.split("\n");
  expect(csv[0]).toMatch(/^day,agent,calls,input_tokens,/);
  expect(csv[1]).toMatch(/^\d{4}-\d\d-\d\d,"'=odd, ""one""",1,250000,0,0,0,0.25,0,0$/);
  expectProblem(await world.paddock(["usage", "--since", "2026-02-30"]), 2, "YYYY-MM-DD");
});
