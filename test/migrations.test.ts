import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { MIGRATIONS, versionOf } from "../src/store/migrations.ts";
import { connectStore, storeFile } from "../src/store/store.ts";
import { sql } from "./audit/support.ts";
import { expectProblem } from "./support/expectations.ts";
import { expectUpAndDown } from "./support/migrations.ts";
import { Served } from "./support/server.ts";
import { isOnPostgres, storeVariables } from "./support/store.ts";
import { scratchFolder, World } from "./support/world.ts";

const LATEST = MIGRATIONS.length;

test("each migration goes up and down over rows that it did not write", async () => {
  const store = await connectStore(scratchFolder(), storeVariables().PADDOCK_DATABASE_URL);
  onTestFinished(() => store.destroy());
  await expectUpAndDown(store);
});

test("of several processes that migrate at once, one does, and a newer store is refused untouched", async () => {
  const world = new World();
  expect(await world.json(["migrate", "--status"])).toMatchObject({ version: 0, latest: LATEST });
  expect(existsSync(storeFile(world.home))).toBe(false);
  const all = await Promise.all([1, 2, 3, 4].map(() => world.json(["migrate"])));
  expect(all.map(({ from }) => from).sort()).toEqual([0, LATEST, LATEST, LATEST]);

  sql(world, "insert into migrations values (999)");
  expectProblem(await world.paddock(["migrate", "--to", "1", "--yes"]), 1, "newer version");
  expect(sql(world, "select count(*) from migrations")).toEqual([[LATEST + 1]]);
});

test("a store goes down only when it is idle, and once what is lost has been said", async () => {
  const world = new World();
  await world.stage("echo a > a.txt");
  const down = ["migrate", "--to", "2"];
  expectProblem(await world.paddock(down), 2, "stored workflows", "projects, keys", "--yes");
  expectProblem(await world.paddock(["migrate", "--to", "999"]), 2, "no version 999");
  const server = await Served.start(world);
  expectProblem(await world.paddock([...down, "--yes"]), 1, "is in use");
  await server.stop();

  // PostgreSQL learns a moment later that a connection has closed.
  await expect
    .poll(() => world.json([...down, "--yes"]), { timeout: 30_000 })
    .toMatchObject({ from: LATEST, version: 2 });
  expect((await world.paddock(["migrate", "--status"])).stdout).toMatch(
    /governance +applied\n3 +server +pending/,
  );
  if (isOnPostgres()) {
    // No other command upgrades what a cluster may be running on.
    expectProblem(await world.paddock(["sessions", "list"]), 1, "at version 2", "paddock migrate");
    const older = await connectStore(world.home, world.env.PADDOCK_DATABASE_URL);
    expect(await versionOf(older)).toBe(2);
    expectProblem(await world.paddock(["migrate"]), 1, "is in use");
    await older.destroy();
    expect(await world.json(["migrate"])).toMatchObject({ from: 2, version: LATEST });
  }
  expect(await world.staged()).toEqual(["added a.txt"]);
  expect(await world.json(["audit", "verify"])).toMatchObject({ ok: true });
});
