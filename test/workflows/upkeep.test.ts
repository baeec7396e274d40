// Runs under the commands that look after a home.
import { join } from "node:path";
import { Kysely } from "kysely";
import { expect, test } from "vitest";
import { addGovernance } from "../../src/store/migrations/governance.ts";
import { addServer } from "../../src/store/migrations/server.ts";
import { addSessions } from "../../src/store/migrations/sessions.ts";
import { sqliteDialect } from "../../src/store/sqlite.ts";
import { sql } from "../audit/support.ts";
import { effectsServer } from "../support/effects.ts";
import { answerIn, approvalsIn, signalIn } from "../support/in-process.ts";
import { runs, says } from "../support/scripted-model.ts";
import { put, reaches, settled, startSteps } from "../support/served-runs.ts";
import { Served } from "../support/server.ts";
import { runsIn } from "../support/triggers.ts";
import { runWorkflow, workflow } from "../support/workflows.ts";
import { parseLines, World, writeFiles } from "../support/world.ts";

const LONG_AGO = "2020-01-01T00:00:00.000Z";

test("a restore repeats nothing by itself: open runs are paused, and no tick is made up for", async () => {
  const world = new World();
  const effects = await effectsServer(world);
  const posting = (name) => [
    { id: "first", set: 1, compensate: effects.does(`undo-${name}`) },
    { id: "hold", needs: ["first"], wait: { signal: "go" } },
    { id: "post", needs: ["hold"], ...effects.does(name) },
  ];
  const first = await Served.start(world);
  const served = await startSteps(first, posting("served"));
  await settled(first, served);
  const yearly = { on: { schedule: { cron: "@yearly" } }, steps: [{ id: "a", ...effects.does("tick") }] };
  await put(first, "yearly", yearly);
  await expect.poll(() => sql(world, "select 1 from triggers"), { timeout: 30_000 }).toHaveLength(1);
  await first.stop();
  writeFiles(world.home, { "extra.yaml": "{}" });
  const policy = ["--policy", join(world.home, "extra.yaml")];
  await runWorkflow(world, { steps: posting("local") }, ["--id", "local", ...policy]);
  await runWorkflow(world, { steps: posting("doomed") }, ["--id", "doomed"]);
  await runWorkflow(world, { steps: [{ id: "a", set: 1 }] }, ["--id", "over"]);
  for (const id of ["local", served.id]) await signalIn(world, id, "go");
  sql(
    world,
    "update sessions set cancel_requested = 1 where id = 'doomed'",
    `update triggers set since = '${LONG_AGO}'`,
  );
  const file = join(world.base, "backup.tar");
  await world.paddock(["backup", file]);

  // The saved home goes on, and has all four effects.
  const second = await Served.start(world);
  const all = ["local", "served", "tick", "undo-doomed"];
  await expect.poll(() => effects.names().sort(), { timeout: 30_000 }).toEqual(all);
  await second.stop();

  writeFiles(world.home, { "extra.yaml": "not the file to read" });
  world.home = world.env.PADDOCK_HOME = join(world.base, "restored");
  const restored = await world.paddock(["restore", file, "--json"]);
  expect(JSON.parse(restored.stdout)).toMatchObject({ audit_verified: true, paused_runs: 3 });
  expect(restored.stderr).toMatch(/Paused 3 workflow runs/);
  const third = await Served.start(world);
  await put(third, "often", { on: { schedule: { cron: "* * * * * *" } }, steps: [{ id: "a", set: 1 }] });
  await expect
    .poll(async () => (await runsIn(world, "often")).length, { timeout: 30_000 })
    .toBeGreaterThan(1);
  expect(await runsIn(world, "yearly")).toEqual([]);
  expect((await runsIn(world, "flow")).map(({ status }) => status)).toEqual([
    ...Array(3).fill("paused"),
    "completed",
  ]);
  expect(effects.names().sort()).toEqual(all);

  expect((await settled(third, served)).error.message).toMatch(/restored from a backup/);
  const { stdout } = await world.paddock(["workflow", "status", served.id]);
  expect(stdout).toMatch(/restored from a backup/);
  expect(stdout).toContain(`POST /api/runs/${served.id}/resume`);
  await third.ok("POST", `/api/runs/${served.id}/resume`, {});
  await reaches(third, served, "completed");
  expect((await workflow(world, ["resume", "local"])).result.status).toBe("completed");
  expect([effects.times("served"), effects.times("local")]).toEqual([2, 2]);
});

test("a run and its steps' sessions are exported, kept and pruned together, and leave nothing to their id", async () => {
  const world = new World();
  await world.useModel([says("one"), runs("echo by the agent"), says("two")]);
  const steps = [
    { id: "ask", model: { prompt: "Hello" } },
    { id: "work", needs: ["ask"], agent: { name: "default", prompt: "Work" } },
    { id: "apart", run: "touch apart.txt", workspace: "own" },
  ];
  const { result, ofType } = await runWorkflow(world, { steps }, ["--id", "job"]);
  const apart = ofType("step_started").find(({ step }) => step === "apart").child;

  const exported = await world.paddock(["audit", "export", "--session", "job"]);
  expect(parseLines(exported.stdout).map(({ target }) => target)).toContain("echo by the agent");
  expect((await world.paddock(["audit", "verify", "-"], { stdin: exported.stdout })).code).toBe(0);
  expect((await world.paddock(["audit", "show"])).stdout).toMatch(/step_finished .* work#1 agent/);

  sql(world, `update sessions set updated_at = '${LONG_AGO}'`, `update events set at = '${LONG_AGO}'`);
  const prune = (...flags) => world.json(["prune", "--older-than", "1d", ...flags]);
  expect(await prune()).toMatchObject({ removed: [], kept: [{ id: apart, reason: "staged_work" }] });
  expect((await world.json(["workflow", "status", "job"])).usage).toEqual(result.usage);
  expect(await prune("--discard-staged")).toMatchObject({ removed: ["job"], kept: [] });
  expect(sql(world, "select id from sessions")).toEqual([]);

  const later = [
    { id: "write", run: "touch a.txt" },
    { id: "hold", needs: ["write"], wait: { signal: "go" } },
  ];
  expect((await runWorkflow(world, { steps: later }, ["--id", "job"])).result.usage.cost_usd).toBe(0);
  expect((await world.json(["usage"])).total.cost_usd).toBe(result.usage.cost_usd);
  expect((await world.paddock(["discard"])).stderr).toMatch(/Run job has not ended/);
  expect((await world.json(["audit", "verify"])).ok).toBe(true);
});

test("`sessions kill` does not call a run stopped while a compensation waits", async () => {
  const world = new World();
  const steps = [
    { id: "first", set: 1, compensate: { human: { message: "Is it undone?" } } },
    { id: "hold", needs: ["first"], wait: { signal: "go" } },
  ];
  await runWorkflow(world, { steps }, ["--id", "job"]);
  expect(await world.paddock(["sessions", "kill", "job"])).toMatchObject({ code: 5, stdout: "" });
  const [question] = await approvalsIn(world);
  await answerIn(world, question.id);
  expect((await workflow(world, ["resume", "job"])).result.status).toBe("cancelled");
});

test("a store from before workflows opens whole", async () => {
  const world = new World();
  const old = new Kysely({ dialect: sqliteDialect(join(world.home, "paddock.db")) });
  for (const migration of [addSessions, addGovernance, addServer]) await migration(old);
  const about = { id: "old", project: world.project, kind: "agent", title: "A task", status: "completed" };
  const times = { created_at: LONG_AGO, updated_at: LONG_AGO };
  await old
    .insertInto("sessions")
    .values({ ...about, ...times, cancel_requested: 0 })
    .execute();
  await old.destroy();
  sql(
    world,
    "create table migrations (version integer primary key)",
    "insert into migrations values (1), (2), (3)",
  );

  expect((await runWorkflow(world, { steps: [{ id: "a", set: 1 }] })).code).toBe(0);
  expect(await world.json(["sessions", "list"])).toMatchObject([
    { kind: "workflow" },
    { ...about, ...times },
  ]);
});
