import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { dependencies } from "../../package.json";
import { DONE, runs } from "../support/scripted-model.ts";
import { failureOf, openIn, Paddock } from "../support/sdk.ts";
import { REPOSITORY, World, writeFiles } from "../support/world.ts";

const TSC = join(REPOSITORY, "node_modules/typescript/bin/tsc");

const PROGRAM = `
import { Paddock, PaddockError, type TurnResult } from "paddock";

export async function fix(): Promise<TurnResult> {
  const paddock = await Paddock.open();
  const turn = await paddock.run("Fix it.", { workspace: ".", onApproval: ({ effect }) => effect === "runs" });
  for await (const event of turn.events()) if (event.type === "tool_call") console.log(event.callId.length > 0);
  const hunksLeft: number = (await turn.apply()).hunksLeft;
  // @ts-expect-error There is no such runtime.
  const refusal = await paddock.run("Go.", { runtime: "nope" }).catch((error: unknown) => error);
  console.log(hunksLeft, refusal instanceof PaddockError && refusal.code);
  await paddock.close();
  return turn.result();
}
`;

/** Runs the program, and says whether what a library must leave alone is as it was. */
const WATCHER = `
import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
const state = () => JSON.stringify([
  Object.getOwnPropertyNames(globalThis),
  process.eventNames().map((name) => [String(name), process.listenerCount(name)]),
  process.env, process.cwd(), process.umask(), process.exitCode, Error.stackTraceLimit,
]);
console.log("start");
const before = state();
const { fix } = await import(process.argv[2]);
console.log(Object.keys(require.cache).some((file) => file.endsWith("local.cjs")), state() === before);
console.log((await fix()).status, state() === before);
console.log(require("paddock").PaddockError === (await import("paddock")).PaddockError);
`;

test("the packed package type-checks and runs in a project that has nothing else, and leaves its process alone", async () => {
  const world = new World({}, { policy: { tools: { ask: ["shell(touch*)"] } } });
  await world.useModel([runs("touch a"), DONE, runs("touch b"), DONE]);
  const consumer = join(world.base, "consumer");
  const run = async (program, args, cwd = consumer) =>
    promisify(execFile)(program, args, { cwd, env: world.env }).catch((error) => {
      throw new Error(error.stdout + error.stderr);
    });
  const installed = join(consumer, "node_modules/paddock");
  mkdirSync(installed, { recursive: true });
  const { stdout: archive } = await run("npm", [
    "pack",
    "--offline",
    "--silent",
    "--no-update-notifier",
    REPOSITORY,
  ]);
  await run("tar", ["-xzf", archive.trim(), "-C", installed, "--strip-components=1"]);
  // By scope, which has each dependency's package for this platform too.
  for (const scope of Object.keys(dependencies).map(dirname)) {
    symlinkSync(join(REPOSITORY, "node_modules", scope), join(consumer, "node_modules", scope));
  }
  const compilerOptions = {
    module: "node16",
    target: "es2022",
    strict: true,
    types: [],
    skipLibCheck: false,
  };
  writeFiles(consumer, {
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["fix.mts", "fix.cts"] }),
    "fix.mts": PROGRAM,
    "fix.cts": PROGRAM,
    "watcher.mjs": WATCHER,
  });
  await run(process.execPath, [TSC]);

  for (const file of ["./fix.mjs", "./fix.cjs"]) {
    const ran = await run(process.execPath, [join(consumer, "watcher.mjs"), file], world.project);
    expect(ran).toEqual({
      stdout: "start\nfalse true\ntrue\n0 invalid_request\ncompleted true\ntrue\n",
      stderr: "",
    });
  }
  expect([world.has("a"), world.has("b")]).toEqual([true, true]);
});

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
