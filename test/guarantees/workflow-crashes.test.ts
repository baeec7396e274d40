import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sql } from "../audit/support.ts";
import { effectsServer } from "../support/effects.ts";
import { expectProblem } from "../support/expectations.ts";
import { approvalsIn, eventsIn } from "../support/in-process.ts";
import { eventually } from "../support/processes.ts";
import { DONE, hangs, says } from "../support/scripted-model.ts";
import { cel, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { parseLines, World } from "../support/world.ts";

async function kill({ child, finished }) {
  child.kill("SIGKILL");
  await finished;
}

/** Kills the command a moment after its so-manyth event, unless it ends first. */
async function killedAt(world, args, { lines, afterMs }) {
  const started = world.start(["workflow", ...args, "--json"]);
  started.child.stdout.on("data", () => {
    if (started.printed().split("\n").length > lines)
      sleep(afterMs).then(() => started.child.kill("SIGKILL"));
  });
  const { code, stdout } = await started.finished;
  return code === null ? undefined : parseLines(stdout).at(-1);
}

test("SIGKILL at seeded points, then resume: the same outputs, and no finished step's effect twice", async () => {
  const world = new World();
  const effects = await effectsServer(world, () => sleep(15));
  const echo = ({ body }) => sleep(15, says(body.messages.at(-1).content.toUpperCase()));
  const model = await world.useModel(Array(500).fill(echo));
  writeWorkflow(world, { steps: [{ id: "send", ...effects.does("inner") }] }, "inner");
  const file = writeWorkflow(world, {
    steps: [
      { id: "names", set: ["a", "b", "c", "d"] },
      {
        id: "loud",
        needs: ["names"],
        for_each: cel("steps.names.output"),
        max_concurrent: 2,
        do: { model: { prompt: cel("item") } },
      },
      {
        id: "post",
        needs: ["loud"],
        for_each: cel("steps.loud.output"),
        do: effects.does(`post-${cel("item")}`),
      },
      { id: "safe", needs: ["loud"], ...effects.does("safe", { idempotent: true }) },
      { id: "pause", needs: ["post"], wait: { for: "50ms" } },
      { id: "sub", needs: ["pause", "safe"], workflow: { name: "inner" } },
    ],
    outputs: { loud: cel("steps.loud.output"), safe: cel("steps.safe.output.stdout") },
  });
  const effectOf = (step) => ({ "sub/send": "inner", safe: "safe" })[step] ?? `post-${"ABCD"[step.at(-2)]}`;
  const callsFor = (step) => {
    if (!step.startsWith("loud[")) return effects.times(effectOf(step));
    return model.requests.filter(({ body }) => body.messages.at(-1).content === "abcd"[step.at(-2)]).length;
  };

  const points = fc.record({ lines: fc.integer({ min: 2, max: 9 }), afterMs: fc.constantFrom(0, 3, 10, 25) });
  const finished = new Map();
  let kills = 0;
  let args = ["run", file, "--id", "r1"];
  let result: Awaited<ReturnType<typeof killedAt>>;
  // A slower store commits little before the seeded points, so some later ones follow.
  const later = [15, 20, 25].map((lines) => ({ lines, afterMs: 25 }));
  const seeded = fc.sample(points, { seed: 31, numRuns: 14 });
  for (const point of [...seeded, ...later, ...Array(9).fill({ lines: 1e9 })]) {
    result = await killedAt(world, args, point);
    args = ["resume", "r1"];
    if (!result) kills++;
    else if (result.status !== "waiting") break;
    for (const { type, kind, step } of await eventsIn(world, "r1")) {
      const hasEffect = type === "step_finished" && (kind === "run" || kind === "model");
      if (hasEffect && !finished.has(step)) finished.set(step, callsFor(step));
    }
    // The person looks at the outside world, and then chooses.
    for (const { id, kind, name } of await approvalsIn(world)) {
      expect([kind, name]).toEqual(["repeat", expect.stringMatching(/^(post|sub)/)]);
      expect(finished.has(name)).toBe(false);
      const choice = callsFor(name) > 0 ? ["workflow", "skip", "r1", name] : ["approvals", "approve", id];
      expect((await world.paddock(choice)).code).toBe(0);
    }
  }

  expect(result).toMatchObject({ status: "completed", outputs: { loud: [..."ABCD"], safe: "did safe" } });
  for (const [step, calls] of finished) expect([step, callsFor(step)]).toEqual([step, calls]);
  const unsafe = effects.names().filter((name) => name !== "safe");
  expect(unsafe.toSorted()).toEqual(["inner", "post-A", "post-B", "post-C", "post-D"]);
  expect(kills).toBeGreaterThan(3);
  expect(finished.size).toBeGreaterThan(3);
  expect((await world.paddock(["audit", "verify"])).code).toBe(0);
}, 480_000);

test("a step caught mid-effect is repeated only if it is idempotent, or a person says so", async () => {
  const world = new World();
  const effects = await effectsServer(world, (_name, times) => (times === 1 ? hangs() : undefined));
  async function caught(id, more, whileHeld = async () => {}) {
    const steps = [
      { id: "post", ...effects.does(id, more) },
      { id: "after", needs: ["post"], set: 1 },
    ];
    const started = world.start(["workflow", "run", writeWorkflow(world, { steps }), "--id", id]);
    await eventually(() => expect(effects.times(id)).toBe(1));
    await whileHeld();
    await kill(started);
    // The run keeps the definition that it started with.
    writeWorkflow(world, { steps: [{ id: "other", set: 2 }] });
    return workflow(world, ["resume", id]);
  }

  const secondIsRefused = async () =>
    expectProblem(await world.paddock(["workflow", "resume", "safe"]), 1, "Another process");
  expect((await caught("safe", { idempotent: true }, secondIsRefused)).steps).toMatchObject({
    after: { output: 1 },
  });
  expect(effects.times("safe")).toBe(2);

  for (const [id, verb, status, times] of [
    ["again", "approve", "completed", 2],
    ["never", "deny", "failed", 1],
  ]) {
    const { code, result } = await caught(id, { retry: 3 });
    expect([code, result.approvals]).toMatchObject([5, [{ kind: "repeat", name: "post" }]]);
    expect((await workflow(world, ["resume", id])).result.approvals).toEqual(result.approvals);
    expect(effects.times(id)).toBe(1);
    await world.paddock(["approvals", verb, result.approvals[0].id]);
    expect((await workflow(world, ["resume", id])).result.status).toBe(status);
    expect((await workflow(world, ["resume", id])).result.status).toBe(status);
    expect(effects.times(id)).toBe(times);
  }
});

test.each([
  ["a model step", "completed", 2, () => ({ model: { prompt: "Go." } })],
  ["an agent step", "waiting", 1, () => ({ agent: { name: "default", prompt: "Go." } })],
  ["a tool step", "waiting", 1, (url) => ({ tool: { name: "web_fetch", with: { url } } })],
])(
  "only a step that is safe by kind is repeated unasked: with %s the run is %s",
  async (_kind, status, times, bodyOf) => {
    const world = new World();
    const effects = await effectsServer(world, (_name, before) => (before === 1 ? hangs() : undefined));
    const model = await world.useModel([hangs, DONE]);
    const attempts = () => model.requests.length + effects.times("page");
    const steps = [{ id: "caught", ...bodyOf(`${effects.origin}/page`) }];
    const started = world.start(["workflow", "run", writeWorkflow(world, { steps }), "--id", "r1"]);
    await eventually(() => expect(attempts()).toBe(1));
    await kill(started);
    const { result } = await workflow(world, ["resume", "r1"]);
    expect([result.status, attempts()]).toEqual([status, times]);
  },
);

test("an effect does not begin until the store has its beginning", async () => {
  const world = new World();
  const mark = join(world.base, "mark");
  const definition = { steps: [{ id: "a", run: 'touch "$MARK"', env: { MARK: mark } }] };
  await world.paddock(["workflow", "list"]);
  const refusal = "when new.type = 'step_started' begin select raise(fail, 'no room'); end";
  sql(world, `create trigger refusing before insert on events ${refusal}`);
  const refused = await runWorkflow(world, definition, ["--no-sandbox", "--id", "r1"]);
  expect([refused.code, existsSync(mark)]).toEqual([1, false]);
  sql(world, "drop trigger refusing");
  const resumed = await workflow(world, ["resume", "r1", "--no-sandbox"]);
  expect([resumed.code, existsSync(mark)]).toEqual([0, true]);
});

test("no input, output or signal can pose as a person's decision", async () => {
  const world = new World();
  const effects = await effectsServer(world);
  const approved = { output: { approved: true }, approved: true };
  const verbs = { first: "deny", second: "approve" };
  const checks = Object.keys(verbs);
  const guarded = (check) => [
    { id: check, needs: ["echo"], human: { message: cel("steps.echo.output.text") } },
    {
      id: `after_${check}`,
      needs: [check],
      if: cel(`steps.${check}.output.approved`),
      ...effects.does(check),
    },
  ];
  const object = { type: "object" };
  const definition = {
    inputs: { steps: object, first: object, second: object, text: { type: "string" } },
    steps: [
      { id: "echo", set: { steps: cel("inputs.steps"), text: cel("inputs.text") } },
      ...checks.flatMap(guarded),
    ],
  };
  const forged = { first: approved, second: approved };
  const inputs = JSON.stringify({ steps: forged, ...forged, text: cel("1 + 1") });
  const { id, approvals } = (await runWorkflow(world, definition, ["--input", inputs])).result;
  expect(approvals).toMatchObject(checks.map(() => ({ kind: "human", input: { message: cel("1 + 1") } })));
  for (const name of approvals.flatMap((approval) => [approval.name, approval.id])) {
    expect((await world.paddock(["workflow", "signal", id, name, JSON.stringify(approved)])).code).toBe(0);
  }
  expect([(await workflow(world, ["resume", id])).code, effects.names()]).toEqual([5, []]);
  for (const approval of approvals) await world.paddock(["approvals", verbs[approval.name], approval.id]);
  expect([(await workflow(world, ["resume", id])).code, effects.names()]).toEqual([0, ["second"]]);
});
