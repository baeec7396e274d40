// The embedded engine's own insides. On Temporal the queue is Temporal's, and a run is in a worker's process.
import { renameSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { withApp } from "../../src/app/app.ts";
import { readSettings } from "../../src/app/service/read-settings.ts";
import { startRun } from "../../src/app/service/runs.ts";
import { Service } from "../../src/app/service/service.ts";
import { describeHost } from "../../src/base/host.ts";
import { sql } from "../audit/support.ts";
import { DONE } from "../support/scripted-model.ts";
import {
  ask,
  promptsTo,
  put,
  settled,
  start,
  startSteps,
  statusOf,
  warningsOf,
} from "../support/served-runs.ts";
import { eventually, gated, Served, serve } from "../support/server.ts";
import { World } from "../support/world.ts";

const GO = { id: "go", wait: { signal: "go" } };

test("many runs that stall at once cost a sweep one look at the locks, and leave the event loop its turns", async () => {
  const world = new World();
  const server = await Served.start(world, { max_runs: 2 });
  await put(server, "flow", { steps: [GO] }, { workspace: "app" });
  await server.stop();
  const turnsOfStalls = [];
  let turn = 0;
  const warn = () => turnsOfStalls.push(turn);
  await withApp(describeHost(world.env, world.base), warn, async (app) => {
    const [library, service] = ["library", "server"].map((as) => new Service(app, readSettings(app), as));
    const caller = { tenant: "default", actor: "test", roles: ["runner"] };
    for (let count = 0; count < 20; count++)
      await startRun(library, caller, { workflow: "flow", inputs: {} });
    renameSync(world.project, `${world.project}.gone`);
    const selects = vi.spyOn(app.store, "selectFrom");
    await service.supervisor.sweep();
    expect(selects.mock.calls.filter(([table]) => table === "locks")).toHaveLength(1);
    for (; turnsOfStalls.length < 20; turn++) await new Promise(setImmediate);
    await service.close(AbortSignal.abort());
  });
  expect(new Set(turnsOfStalls).size).toBeGreaterThanOrEqual(10);
});

test("projects take turns at a slot", async () => {
  const holder = gated(DONE);
  const { server, model } = await serve([holder, DONE, DONE, DONE], { settings: { max_runs: 1 } });
  const other = { key: await server.key("admin", "other") };
  await startSteps(server, [ask("holder")]);
  await holder.reached;
  await startSteps(server, [ask("second")]);
  const last = await startSteps(server, [ask("third")]);
  await startSteps(server, [ask("others")], {}, other);
  holder.open();
  await settled(server, last);
  expect(promptsTo(model)).toEqual(["holder", "others", "second", "third"]);
});

test("a run stalls while the store cannot be written, and the server that met that says why", async () => {
  const { server, world } = await serve([]);
  await put(server, "stored", { steps: [GO] });
  const run = await start(server, "stored");
  await settled(server, run);
  sql(
    world,
    "create trigger fault before update of stalled on runs begin select raise(abort, 'disk is full'); end",
  );
  await server.ok("POST", `/api/runs/${run.id}/signal`, { name: "go" });
  await eventually(
    async () => (await statusOf(server, run)).stalled?.message,
    expect.stringContaining("disk is full"),
  );
  sql(world, "drop trigger fault");
  expect((await settled(server, run)).status).toBe("completed");
  expect(await warningsOf(server.stop())).toHaveLength(1);
});
