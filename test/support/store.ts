// With PADDOCK_TEST_STORE=postgres, each test's store is a new PostgreSQL database in place of a file.
import { randomUUID } from "node:crypto";
import { expect, inject, onTestFinished } from "vitest";
import { blockingQuery } from "./cluster/blocking-query.ts";
import { sharedKeys } from "./cluster/keys.ts";
import { needsSqlite } from "./sqlite-only.ts";

export function isOnPostgres() {
  if (process.env.PADDOCK_TEST_STORE !== "postgres") return false;
  const { testPath, currentTestName } = expect.getState();
  return !needsSqlite(testPath, currentTestName);
}

/** The variables that name an empty store. On SQLite there are none. */
export function storeVariables() {
  if (!isOnPostgres()) return {};
  const server = inject("postgresUrl");
  const name = `world_${randomUUID().replaceAll("-", "")}`;
  // A copy takes a quarter of the time of the migrations, which only their own tests need to see.
  const template = expect.getState().testPath.endsWith("/migrations.test.ts")
    ? "template1"
    : inject("storeTemplate");
  blockingQuery(server, [`create database ${name} owner paddock template ${template} strategy file_copy`]);
  onTestFinished(() => void blockingQuery(server, [`drop database ${name} with (force)`]));
  const { href } = Object.assign(new URL(server), { username: "paddock", pathname: name });
  return { PADDOCK_DATABASE_URL: href, ...sharedKeys() };
}
