import { join } from "node:path";
import { expect, test } from "vitest";
import { IS_ON_TEMPORAL } from "../support/cluster/engine-switch.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { ask, eventsOf, put, reaches, settled, start, startSteps, statusOf } from "../support/served-runs.ts";
import { collect, eventually, framesOf, gated, Served, serve } from "../support/server.ts";
import { collector } from "../support/telemetry.ts";
import { cel, writeWorkflow } from "../support/workflows.ts";
import { World, writeFiles } from "../support/world.ts";

const GO = { id: "go", wait: { signal: "go" } };
const UNDONE = [
  { id: "made", set: 1, compensate: { wait: { signal: "undone" } } },
  { ...GO, needs: "made" },
];

const undoOf = (server, { id }) => server.ok("GET", `/api/runs/${id}/output?step=made:compensate`);

test("a cancellation that is sent again spares the compensation, and a stream from beyond the log ends", async () => {
  const { server } = await serve([]);
  const [run, forced] = [await startSteps(server, UNDONE), await start(server, "flow")];
  const beyond = await server.fetch("GET", `/api/runs/${run.id}/stream?after=99999&until=end`);
  for (const each of [run, forced]) {
    await settled(server, each);
    for (const route of ["runs", "runs", "sessions"]) {
      await server.ok("POST", `/api/${route}/${each.id}/cancel`);
      expect(await settled(server, each)).toMatchObject({ status: "waiting", signals: ["undone"] });
    }
  }
  await server.ok("POST", `/api/runs/${run.id}/signal`, { name: "undone" });
  await server.ok("POST", `/api/runs/${forced.id}/cancel`, { compensate: false });
  for (const each of [run, forced]) await reaches(server, each, "cancelled");
  expect([await undoOf(server, run), await undoOf(server, forced)]).toMatchObject([
    { status: "completed" },
    { status: "cancelled" },
  ]);
  expect((await collect(framesOf(beyond))).at(-1).data).toMatchObject({
    type: "result",
    status: "cancelled",
  });
});

test("the command line compensates a run in a folder that only a server's flag listed", async () => {
  const world = new World();
  const server = await Served.start(world, { workspaces: {} }, { args: ["--workspace", "app=."] });
  const run = await startSteps(server, UNDONE, { workspace: "app" });
  await server.ok("POST", `/api/runs/${run.id}/signal`, { name: "undone" });
  await settled(server, run);
  await server.stop();
  await world.paddock(["workflow", "cancel", run.id]);
  expect(await world.json(["workflow", "status", run.id, "--step", "made:compensate"])).toMatchObject({
    status: "completed",
  });
});

test("a file's run keeps its own project's agents on another's server, and stalls under a lock if untrusted", async () => {
  const world = new World({ ".paddock/agents/fixer.yaml": "instructions: Of the run's project." });
  const model = await world.useModel([DONE]);
  writeWorkflow(world, { steps: [GO, { id: "a", needs: "go", agent: { name: "fixer", prompt: "Fix." } }] });
  const first = await Served.start(world);
  const [run, late] = [await start(first, "flow"), await start(first, "flow")];
  await first.stop();

  world.project = join(world.base, "other");
  writeFiles(world.project, { ".paddock/agents/fixer.yaml": "instructions: Of the server's project." });
  const second = await Served.start(world);
  await second.ok("POST", `/api/runs/${run.id}/signal`, { name: "go" });
  await reaches(second, run, "completed");
  expect(JSON.stringify(model.requests[0].body)).toContain("Of the run's project.");
  await second.stop();

  const locked = await Served.start(world, { lock_commands: true });
  await locked.ok("POST", `/api/runs/${late.id}/signal`, { name: "go" });
  await eventually(
    async () => (await statusOf(locked, late)).stalled?.message,
    expect.stringContaining("flow is not as it was trusted"),
  );
});

test("each shift of a run is a span, with the calls of its steps and their sessions", async () => {
  const traces = await collector();
  const { server } = await serve([DONE, runs("true"), DONE], { env: traces.env });
  const run = await startSteps(server, [
    ask("a", "A private prompt."),
    { ...GO, needs: "a" },
    { id: "b", needs: "go", agent: { name: "default", prompt: "Fix." } },
    { id: "c", needs: "b", run: "false" },
  ]);
  await settled(server, run);
  await server.ok("POST", `/api/runs/${run.id}/signal`, { name: "go" });
  await eventsOf(server, run, "?until=end");
  await server.stop();

  const spans = traces.spans();
  const shifts = spans.filter(({ name }) => name === "invoke_workflow flow");
  expect(shifts.map(({ attributes }) => attributes)).toMatchObject([
    { "paddock.run.id": run.id, "paddock.project": "default", "paddock.run.status": "waiting" },
    { "paddock.run.id": run.id, "error.type": "failed" },
  ]);
  const callsOf = ({ spanId }) =>
    spans.filter(({ parentSpanId }) => parentSpanId === spanId).map(({ name }) => name.split(" ")[0]);
  expect(shifts.map(callsOf)).toEqual([["chat"], ["chat", "execute_tool", "chat", "execute_tool"]]);
  expect(JSON.stringify(spans)).not.toContain("private");
});

test("a server that refuses a run drops its compensation only when told to", async () => {
  const world = new World();
  const first = await Served.start(world);
  await put(first, "plain", { steps: [GO] }, { workspace: "app" });
  const plain = await start(first, "plain");
  const kept = await startSteps(first, UNDONE, { workspace: "app" });
  const forced = await start(first, "flow", { workspace: "app" });
  await first.ok("POST", `/api/runs/${kept.id}/signal`, { name: "undone" });
  for (const run of [plain, kept, forced]) await settled(first, run);
  await first.stop();

  const refusing = await Served.start(world, { workspaces: {} });
  for (const { id } of [plain, kept, forced]) await refusing.ok("POST", `/api/runs/${id}/cancel`);
  await reaches(refusing, plain, "cancelled");
  for (const run of [kept, forced]) {
    const remedy = async () => (await statusOf(refusing, run)).stalled?.remedy;
    await eventually(remedy, expect.stringContaining("--no-compensate"));
  }
  await refusing.ok("POST", `/api/runs/${forced.id}/cancel`, { compensate: false });
  await reaches(refusing, forced, "cancelled");
  const willing = await Served.start(world);
  // On Temporal, each try that falls to the refusing worker doubles the wait for the next, unless that is asked for.
  const statusOfKept = async () => {
    if (IS_ON_TEMPORAL) await willing.request("POST", `/api/runs/${kept.id}/resume`);
    return (await statusOf(willing, kept)).status;
  };
  await eventually(statusOfKept, "cancelled");
  expect(await undoOf(refusing, kept)).toMatchObject({ status: "completed" });
});

test("a shutdown lets a step run whose approval has been spent, so that nobody is asked twice", async () => {
  const { server, world } = await serve([], { policy: { tools: { ask: ["shell"] } } });
  const run = await startSteps(server, [
    { id: "each", for_each: [1, 2, 3, 4], do: { run: "true", workspace: "read_only" } },
  ]);
  const { approvals, seq } = await settled(server, run);
  const stream = await server.fetch("GET", `/api/runs/${run.id}/stream?until=end&after=${seq}`);
  await Promise.all(
    approvals.map(({ id }) => server.ok("POST", `/api/approvals/${id}/answer`, { approved: true })),
  );
  for await (const { data } of framesOf(stream)) if (data.type === "approval_answered") break;
  await server.stop();
  expect((await settled(await Served.start(world), run)).status).toBe("completed");
});

test("a run that has made way reads as queued", async () => {
  const held = gated(DONE);
  const { server } = await serve([held], { settings: { max_runs: 2 } });
  const other = { key: await server.key("admin", "other") };
  const nap = { id: "nap", for_each: cel("range(1000)"), max_concurrent: 1, do: { wait: { for: "300ms" } } };
  const [, latest] = [await startSteps(server, [nap]), await start(server, "flow")];
  await reaches(server, latest, "running");
  await startSteps(server, [ask("a")], {}, other);
  await held.reached;
  expect(await statusOf(server, latest)).toMatchObject({ status: "queued", error: null });
  held.open();
  await reaches(server, latest, "running");
});
