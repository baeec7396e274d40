import { expect, test } from "vitest";
import { worldOnTemporal } from "../support/cluster/cluster.ts";
import { sharedKeys } from "../support/cluster/keys.ts";
import { newDatabase } from "../support/cluster/postgres.ts";
import { databaseRelay } from "../support/cluster/relay.ts";
import { historiesOf, ownTemporal, startWorker, temporalClient } from "../support/cluster/temporal.ts";
import { effectsServer } from "../support/effects.ts";
import { DONE, hangs, says } from "../support/scripted-model.ts";
import {
  ask,
  eventsOf,
  promptsTo,
  put,
  reaches,
  settled,
  start,
  startSteps,
  statusOf,
} from "../support/served-runs.ts";
import { eventually, gated, Served } from "../support/server.ts";
import { cel, runWorkflow, workflow } from "../support/workflows.ts";

const SENTINEL = "kingfisher-7f3a9c";
const HISTORY_EVENTS = 100;

const workflowId = (world, kind, { id }) => `${world.env.PADDOCK_TEMPORAL_TASK_QUEUE}/${kind}/${id}`;

function activitiesOf(histories) {
  const events = histories.flatMap(({ events }) => events);
  return events.flatMap(({ activityTaskScheduledEventAttributes: given }) => given?.activityType.name ?? []);
}

test("only a worker performs steps, and Temporal's history holds no value and stays small", async () => {
  const world = worldOnTemporal({
    PADDOCK_TEMPORAL_HISTORY_EVENTS: String(HISTORY_EVENTS),
    // A worker that was taken for dead would begin a second shift, with a history of its own.
    PADDOCK_WORKER_TIMEOUT_SECONDS: "120",
  });
  const model = await world.useModel(Array(99).fill(says(`Said ${SENTINEL}`)));
  const [server, client] = await Promise.all([Served.start(world), temporalClient(world.env)]);
  await put(server, "flow", {
    inputs: { word: { type: "string" }, large: { type: "string" } },
    steps: [
      // It is over Temporal's limit on a payload.
      { id: "large", set: cel("inputs.large") },
      { id: "fails", run: 'echo "$W" >&2; exit 1', env: { W: cel("inputs.word") }, on_error: "continue" },
      { id: "misfit", wait: { for: cel("inputs.word") }, on_error: "continue" },
      {
        id: "each",
        needs: ["large", "fails", "misfit"],
        for_each: cel("range(48)"),
        do: { model: { prompt: `${SENTINEL} ${cel("item")}` } },
      },
      {
        id: "many",
        needs: "each",
        for_each: cel("range(1000)"),
        max_concurrent: 25,
        do: { set: cel("item") },
      },
      ask("last", "last", { needs: "many" }),
    ],
    outputs: {
      error: cel("steps.misfit.error"),
      last: cel("steps.last.output"),
      size: cel("size(steps.large.output)"),
    },
  });
  const run = await start(server, "flow", { inputs: { word: SENTINEL, large: "x".repeat(3_000_000) } });
  const describe = (kind) => client.workflow.getHandle(workflowId(world, kind, run)).describe();
  const stateOf = (kind) => describe(kind).then(({ status }) => status.name);
  await eventually(() => stateOf("run"), "RUNNING");
  expect([(await statusOf(server, run)).status, model.requests]).toEqual(["queued", []]);

  await startWorker(world);
  expect(await settled(server, run)).toMatchObject({
    status: "completed",
    outputs: { error: expect.stringContaining(SENTINEL), last: `Said ${SENTINEL}`, size: 3_000_000 },
  });
  expect([promptsTo(model).length, new Set(promptsTo(model)).size]).toEqual([49, 49]);
  for (const kind of ["run", "shift"]) await eventually(() => stateOf(kind), "COMPLETED");

  const shifts = await historiesOf(client, workflowId(world, "shift", run));
  const all = [...shifts, ...(await historiesOf(client, workflowId(world, "run", run)))];
  expect(all.filter(({ bytes }) => bytes.includes(SENTINEL))).toEqual([]);
  expect(all.some(({ bytes }) => bytes.includes("each[0]#1"))).toBe(true);
  const control = { workflowId: workflowId(world, "control", run), taskQueue: "unpolled", args: [SENTINEL] };
  await client.workflow.start("control", control);
  expect((await historiesOf(client, control.workflowId))[0].bytes.includes(SENTINEL)).toBe(true);

  expect(shifts.length).toBeGreaterThan(1);
  expect(Math.max(...all.map(({ events }) => events.length))).toBeLessThan(2 * HISTORY_EVENTS);
  expect(Math.max(...all.map(({ bytes }) => bytes.length))).toBeLessThan(100_000);
  // However long the journal has grown, a step is an activity.
  expect(activitiesOf(shifts).filter((name) => name === "step").length).toBeGreaterThanOrEqual(50);
  expect(shifts.some(({ bytes }) => bytes.includes("last#1"))).toBe(true);
});

test("a run outlives its worker, repeats no effect unasked, and misses nothing while Temporal is away", async () => {
  const temporal = await ownTemporal();
  const world = worldOnTemporal({}, temporal.address);
  const slow = gated(DONE);
  const model = await world.useModel([slow, DONE, DONE]);
  const failure = gated(503);
  const answers = { caught: hangs, fails: failure };
  const effects = await effectsServer(world, (name) => answers[name]?.());
  const waits = [
    { id: "before", ...effects.does("embedded") },
    { id: "go", needs: "before", wait: { signal: "go" } },
    ask("after", "after", { needs: "go" }),
  ];
  const embedded = await runWorkflow(world, { steps: waits }, [], { env: { PADDOCK_TEMPORAL_ADDRESS: "" } });
  const [server, doomed] = await Promise.all([Served.start(world), startWorker(world)]);
  await put(server, "crash", {
    steps: [
      { id: "done", ...effects.does("done") },
      { id: "timer", wait: { for: "6s" } },
      { id: "caught", needs: "done", retry: 3, ...effects.does("caught") },
      ask("slow", "slow", { needs: ["caught", "timer"] }),
      { id: "last", needs: "slow", ...effects.does("last") },
    ],
  });
  const run = await start(server, "crash");
  await eventually(effects.names, ["embedded", "done", "caught"]);
  await doomed.stop("SIGKILL");
  const worker = await startWorker(world);
  expect((await settled(server, run)).approvals).toMatchObject([{ kind: "repeat", name: "caught" }]);
  await server.ok("POST", `/api/runs/${run.id}/skip`, { step: "caught" });

  // The second item waits for its turn to write, and gets it before the interpreter can hear of the first's failure.
  await put(server, "pair", {
    steps: [{ id: "each", for_each: ["fails", "behind"], do: effects.does(cel("item")) }],
  });
  const pair = await start(server, "pair");
  await Promise.all([slow.reached, failure.reached]);
  await temporal.kill();
  const readiness = () =>
    Promise.all([server, worker].map(async ({ url }) => (await fetch(`${url}/health/ready`)).json()));
  await eventually(readiness, Array(2).fill({ status: "unavailable", unreachable: ["engine"] }));
  await put(server, "late", { steps: [{ id: "a", ...effects.does("late") }] });
  const late = await start(server, "late");
  await world.json(["workflow", "signal", embedded.result.id, "go"]);
  slow.open();
  failure.open();
  await eventually(async () => (await statusOf(server, run)).steps[3].state, "completed");
  expect(effects.names()).toHaveLength(4);

  await temporal.start();
  expect((await eventsOf(server, pair, "?until=end")).at(-1).status).toBe("failed");
  for (const each of [run, late])
    expect((await eventsOf(server, each, "?until=end")).at(-1).status).toBe("completed");
  await eventually(
    async () => (await world.json(["workflow", "status", embedded.result.id])).status,
    "completed",
  );
  expect(effects.names().toSorted()).toEqual(["caught", "done", "embedded", "fails", "last", "late"]);
  expect(promptsTo(model)).toEqual(["slow", "after"]);
  await eventually(readiness, Array(2).fill({ status: "ok" }));
  expect((await world.paddock(["audit", "verify"])).code).toBe(0);
});

test("a project that fills the workers makes way for another's run whose wait is over", async () => {
  const world = worldOnTemporal({ PADDOCK_MAX_RUNS: "2" });
  const [server] = await Promise.all([Served.start(world), startWorker(world)]);
  const other = { key: await server.key("admin", "other") };
  const waiting = await startSteps(server, [{ id: "go", wait: { signal: "go" } }], {}, other);
  await reaches(server, waiting, "waiting", other);
  // Each wait is too short for its run to leave its slot by itself.
  const nap = { id: "nap", for_each: cel("range(1000)"), max_concurrent: 1, do: { wait: { for: "900ms" } } };
  for (const run of [await startSteps(server, [nap]), await start(server, "flow")])
    await reaches(server, run, "running");
  await server.ok("POST", `/api/runs/${waiting.id}/signal`, { name: "go" }, other);
  await reaches(server, waiting, "completed", other);
});

test("a run does not wait at a worker that is full of runs which came back to it", async () => {
  const world = worldOnTemporal({ PADDOCK_MAX_RUNS: "1", PADDOCK_WORKER_TIMEOUT_SECONDS: "120" });
  const held = gated(DONE);
  await world.useModel([held]);
  const [server, client] = await Promise.all([
    Served.start(world),
    temporalClient(world.env),
    startWorker(world),
  ]);
  const back = await startSteps(server, [
    { id: "go", wait: { signal: "go" } },
    ask("a", "a", { needs: "go" }),
  ]);
  await settled(server, back);
  await server.ok("POST", `/api/runs/${back.id}/signal`, { name: "go" });
  await held.reached;
  const next = await startSteps(server, [{ id: "a", set: 1 }]);
  await startWorker(world);
  await reaches(server, next, "completed");
  // The full worker may hand it back once, for the poll that it had out, and then asks for no more.
  expect(activitiesOf(await historiesOf(client, workflowId(world, "run", next))).length).toBeLessThan(4);
  held.open();
  await reaches(server, back, "completed");
});

test("a holder that has lost its run leaves the new holder's workflow alone", async () => {
  const database = await newDatabase();
  const world = worldOnTemporal({ PADDOCK_DATABASE_URL: database, ...sharedKeys() });
  const [relay, client] = await Promise.all([databaseRelay(database), temporalClient(world.env)]);
  const [lost, taken] = [gated(DONE), gated(DONE)];
  await world.useModel([lost, taken]);
  const env = { PADDOCK_DATABASE_URL: relay.url };
  const first = runWorkflow(world, { steps: [ask("a")] }, ["--id", "r1"], { env });
  await lost.reached;
  relay.down();
  await eventually(async () => (await world.json(["workflow", "status", "r1"])).status, "interrupted");
  const second = workflow(world, ["resume", "r1"]);
  await taken.reached;
  const shift = () => client.workflow.getHandle(workflowId(world, "shift", { id: "r1" })).describe();
  const { runId } = await shift();
  relay.up();
  expect((await first).stderr).toContain("another has taken over");
  expect(await shift()).toMatchObject({ runId, status: { name: "RUNNING" } });
  taken.open();
  expect(await second).toMatchObject({ code: 0, stderr: expect.not.stringContaining("starts no step") });
});
