import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { DONE } from "../support/scripted-model.ts";
import { failureOf, openIn, Paddock } from "../support/sdk.ts";
import { REPOSITORY, World } from "../support/world.ts";

test("the SDK's routes and types are current (node scripts/schemas.mjs)", async () => {
  const checking = promisify(execFile)(process.execPath, [
    join(REPOSITORY, "scripts/sdk-shapes.mjs"),
    "--check",
  ]);
  await expect(checking).resolves.toMatchObject({ stderr: "" });
});

test("open heeds its own home, and no setting of a listening server", async () => {
  const world = new World();
  await world.useModel([DONE]);
  const env = { PADDOCK_PORT: "tcp://paddock.example.com:7420", PADDOCK_TOKEN: "x" };
  const turn = await (await openIn(world, env)).run("Go.");
  expect((await turn.result()).status).toBe("completed");
  expect(await failureOf(openIn(world, { PADDOCK_MAX_TURNS: "many" }))).toMatchObject({
    code: "invalid_request",
  });

  const { PADDOCK_DATABASE_URL: _, ...unshared } = world.env;
  const apart = await Paddock.open({ env: unshared, cwd: world.project, home: join(world.base, "other") });
  expect(await apart.sessions.list().toArray()).toEqual([]);
  await apart.close();
  const missing = { env: world.env, cwd: world.path("nowhere") };
  expect(await failureOf(Paddock.open(missing))).toMatchObject({ param: "cwd" });
  expect(await failureOf((await openIn(world)).run("Go.", { workspace: "nowhere" }))).toMatchObject({
    code: "not_found",
  });
});
