import { cpSync } from "node:fs";
import { join } from "node:path";
import { Kysely } from "kysely";
import { expect, test } from "vitest";
import { addGovernance } from "../../src/store/migrations/governance.ts";
import { addSessions } from "../../src/store/migrations/sessions.ts";
import { sqliteDialect } from "../../src/store/sqlite.ts";
import { sql, storedLines } from "../audit/support.ts";
import { DONE, runs, says } from "../support/scripted-model.ts";
import { Served } from "../support/server.ts";
import { World } from "../support/world.ts";

test("a store from before the server opens whole", async () => {
  const source = new World();
  const { result } = await source.turn([runs("echo a > a.txt"), says("Wrote it.")]);
  const world = Object.assign(new World(), { project: source.project });
  for (const name of ["audit", "projects"])
    cpSync(join(source.home, name), join(world.home, name), { recursive: true });
  const old = new Kysely({ dialect: sqliteDialect(join(world.home, "paddock.db")) });
  await addSessions(old);
  await addGovernance(old);
  const tables = await old.introspection.getTables();
  const columnsOf = (table) => tables.find(({ name }) => name === table).columns.map(({ name }) => name);
  await old.destroy();
  sql(
    world,
    "create table migrations (version integer primary key)",
    "insert into migrations values (1), (2)",
    ["attach ? as source", join(source.home, "paddock.db")],
    ...["sessions", "events", "audit", "accounts", "usage"].map(
      (table) => `insert into ${table} select ${columnsOf(table)} from source.${table}`,
    ),
  );

  const exported = async (each) => (await each.paddock(["sessions", "export", result.id])).stdout;
  expect(await exported(world)).toContain("Wrote it.");
  expect(await exported(world)).toBe(await exported(source));
  expect(storedLines(world)).toEqual(storedLines(source));
  expect((await world.json(["usage"])).total).toEqual((await source.json(["usage"])).total);
  expect(await world.staged(result.id)).toEqual(["added a.txt"]);

  expect((await world.turn([DONE, DONE], ["--resume", result.id])).result.status).toBe("completed");
  expect((await (await Served.start(world)).run()).status).toBe("completed");
  expect((await world.json(["audit", "verify"])).ok).toBe(true);
});
