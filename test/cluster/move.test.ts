import { execFile } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { clusterTool } from "../../scripts/cluster-tools.mjs";
import { notedLosses, noteLoss } from "../../src/audit/losses.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { copyTables } from "../../src/store/copy.ts";
import { connectStore, openStore } from "../../src/store/store.ts";
import { auditFile, sql } from "../audit/support.ts";
import { sharedKeys } from "../support/cluster/keys.ts";
import { newDatabase, query } from "../support/cluster/postgres.ts";
import { testBucket } from "../support/cluster/s3.ts";
import { expectProblem } from "../support/expectations.ts";
import { fillTables, rowsByTable } from "../support/migrations.ts";
import { runs, says } from "../support/scripted-model.ts";
import { eventually, Served, serve } from "../support/server.ts";
import { openedVault } from "../support/vault.ts";
import { runWorkflow } from "../support/workflows.ts";
import { scratchFolder, World } from "../support/world.ts";

const MOVE = ["cluster", "move"];

/** A file is read from a copy, since a connection of this process lingers after it is closed. */
async function rowsIn(world, url = undefined) {
  const copy = scratchFolder();
  for (const name of readdirSync(world.home).filter((each) => each.startsWith("paddock.db")))
    copyFileSync(join(world.home, name), join(copy, name));
  const store = await connectStore(copy, url);
  return rowsByTable(store).finally(() => store.destroy());
}

test("every table is copied, with every value as it was, over several pages", async () => {
  const [from, to] = [
    await openStore(scratchFolder()),
    await openStore(scratchFolder(), await newDatabase()),
  ];
  onTestFinished(() => Promise.all([from.destroy(), to.destroy()]));
  await fillTables(from);
  const small = Array.from({ length: LIMITS.moveRows + 1 }, (_, index) => `${index} \x01 ' "`);
  const large = ["a", "b", "c"].map((letter) => letter.repeat(LIMITS.moveBytes / 2));
  const locks = [...large, ...small].map((owner, index) => ({ name: String(index), owner }));
  await from.insertInto("locks").values(locks).execute();

  const counts = await copyTables(from, to, new AbortController().signal);
  const tables = (await from.introspection.getTables()).map(({ name }) => name);
  expect(tables.filter((name) => !counts[name])).toEqual(["migrations"]);
  expect(await rowsByTable(to)).toEqual(await rowsByTable(from));
});

test("an installation moves whole or not at all, and goes on with its trail, vault and work", async () => {
  const { world, server, model } = await serve([
    runs("echo one > a.txt"),
    says("One."),
    runs("cat a.txt"),
    says("Two."),
  ]);
  await world.paddock(["secrets", "set", "TOKEN"], { stdin: "a-value-of-the-vault" });
  const turn = await server.run();
  const url = await newDatabase();
  const keys = await world.json(["cluster", "keys", "--from-home"]);
  const env = { PADDOCK_DATABASE_URL: url, ...keys, ...testBucket().env };
  expectProblem(await world.paddock(MOVE, { env }), 1, "is in use");
  await server.stop();
  const others = { ...env, ...sharedKeys() };
  expectProblem(await world.paddock(MOVE, { env: others }), 2, "PADDOCK_AUDIT_KEY and PADDOCK_MASTER_KEY");
  const source = async () => [await rowsIn(world), readFileSync(auditFile(world, "anchor.jsonl"), "utf8")];
  const before = await source();
  noteLoss(world.home, { entries: 7 });

  // It is killed with the sessions and the trail copied, while it waits to copy the turns.
  await world.paddock(["migrate"], { env });
  const blocker = new pg.Client({ connectionString: url, ssl: false });
  await blocker.connect();
  await blocker.query("begin; lock table turns in share mode");
  const killed = world.start(MOVE, { env });
  const waiting = "select from pg_locks where not granted and relation = 'turns'::regclass";
  await eventually(async () => (await query(url, waiting)).length > 0, true);
  killed.child.kill("SIGKILL");
  await killed.finished;
  await blocker.end();
  expect(await query(url, "select from sessions")).toEqual([]);

  const move = async () => JSON.parse((await world.paddock([...MOVE, "--json"], { env })).stdout);
  const uploaded = { workspaces: 1, sessions: 1 };
  expect(await move()).toMatchObject({ already_moved: false, rows: { sessions: 1, secrets: 1 }, uploaded });
  const [{ audit, events, turns, keys: apiKeys, usage }] = before;
  const same = { audit: expect.arrayContaining(audit), events, turns, keys: apiKeys, usage };
  expect(await rowsIn(world, url)).toMatchObject(same);
  expect(await move()).toMatchObject({ already_moved: true, uploaded: { workspaces: 0, sessions: 0 } });

  const losses = await query(url, `select from audit where line like '%"entries":7%'`);
  expect([losses.length, notedLosses(world.home)]).toEqual([1, []]);

  const other = new World();
  Object.assign(other.env, env);
  other.configure(world.config);
  const moved = await Served.start(other);
  expect(await moved.next(turn)).toMatchObject({ status: "completed" });
  await moved.stop();
  expect(model.toolOutputs().at(-1)).toContain("one");
  expect(await openedVault(other)).toEqual({ TOKEN: "a-value-of-the-vault" });
  expect(await other.json(["audit", "verify"])).toMatchObject({ ok: true, unsigned_entries: 0 });
  expect(await source()).toEqual(before);

  expect(await world.staged(turn.session_id)).toEqual(["added a.txt"]);
  await world.sh("true");
  expectProblem(await world.paddock(MOVE, { env }), 2, "is not empty");
});

test("a move hides no tampering", async () => {
  const world = new World();
  await world.sh("true");
  sql(world, "delete from audit where seq = (select max(seq) from audit)");
  const env = {
    PADDOCK_DATABASE_URL: await newDatabase(),
    ...(await world.json(["cluster", "keys", "--from-home"])),
  };
  expectProblem(await world.paddock(MOVE, { env }), 1, "does not verify", "--unverified");
  expect((await world.paddock([...MOVE, "--unverified"], { env })).code).toBe(0);
  const { entries } = JSON.parse(
    (await world.paddock(["audit", "show", "--kind", "moved", "--json"], { env })).stdout,
  );
  expect(entries).toMatchObject([{ reason: expect.stringContaining("cut off") }]);
});

test("backup and restore send PostgreSQL's users to its tools, and a restored database repeats nothing", async () => {
  const world = new World();
  Object.assign(world.env, { PADDOCK_DATABASE_URL: await newDatabase(), ...sharedKeys() });
  const file = join(world.base, "backup.tar");
  expectProblem(await world.paddock(["backup", file]), 2, "pg_dump");
  expectProblem(await world.paddock(["restore", file]), 2, "pg_restore", "cluster move");

  await runWorkflow(world, { steps: [{ id: "hold", wait: { signal: "go" } }] }, ["--id", "open"]);
  const tool = (name, ...args) => promisify(execFile)(clusterTool(name), args, { env: {} });
  await tool("pg_dump", "--format=custom", "--file", file, world.env.PADDOCK_DATABASE_URL);
  await world.paddock(["secrets", "set", "LATER"], { stdin: "after-the-backup" });
  world.env.PADDOCK_DATABASE_URL = await newDatabase();
  await tool("pg_restore", "--dbname", world.env.PADDOCK_DATABASE_URL, file);
  expect(await world.json(["cluster", "restored"])).toEqual({ paused_runs: 1, audit_verified: true });
  expect(await world.json(["workflow", "status", "open"])).toMatchObject({ status: "paused" });
});
