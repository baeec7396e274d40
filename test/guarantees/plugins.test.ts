import { rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { pluginSource, trust, useAgent, uses } from "../support/hooks.ts";
import { DONE } from "../support/scripted-model.ts";
import { FAKE_KEY, World, writeFiles } from "../support/world.ts";

const FOLDER = ".paddock/plugins/p";
const DEPENDENCY = `${FOLDER}/node_modules/dep/index.js`;

test("a plugin runs only as it was trusted: a changed dependency or a swapped link is refused", async () => {
  const preamble =
    'import dep from "dep"; import { writeFileSync } from "node:fs"; writeFileSync("ran", "");';
  const world = new World({
    [`${FOLDER}/index.mjs`]: pluginSource({ say: "return dep;" }, preamble),
    [DEPENDENCY]: 'module.exports = "first";',
  });
  const link = world.path(`${FOLDER}/link`);
  const pointAt = (target) => {
    rmSync(link, { force: true });
    symlinkSync(target, link);
  };
  const turn = (...script) => world.turn([...script, DONE], ["--in-place"]);
  pointAt("index.mjs");
  useAgent(world, { plugins: [{ name: "p", workspace: "write" }] });
  expectProblem(await turn(), 3, "plugins/p is not trusted");
  await trust(world);
  expect(world.has("ran")).toBe(false);
  expect((await turn(uses("p__say"))).outputs).toEqual(["first"]);
  expect(world.has("ran")).toBe(true);

  // Between the check and the use, with the same size and mtime.
  const tamper = () => {
    const { atime, mtime } = statSync(world.path(DEPENDENCY));
    world.write({ [DEPENDENCY]: 'module.exports = "other";' });
    utimesSync(world.path(DEPENDENCY), atime, mtime);
    return uses("p__say");
  };
  expect((await turn(tamper)).outputs).toEqual(["first"]);
  expectProblem(await turn(), 3, "trusted: node_modules/dep/index.js has changed.");
  world.write({ [DEPENDENCY]: 'module.exports = "first";' });
  pointAt("node_modules/dep/index.js");
  expectProblem(await turn(), 3, "trusted: link has changed.");
  pointAt("../../../outside.js");
  expectProblem(await turn(), 3, "the link link leads out of it");
});

test("a plugin is sandboxed, imports nothing that was not pinned, and is revoked at once", async () => {
  const world = new World({
    "outside.mjs": 'export default "unpinned";',
    "outside.cjs": 'module.exports = "unpinned";',
    "node_modules/parent/index.js": 'module.exports = "unpinned";',
    ".env": "KEY=env-sentinel",
  });
  const attempts = [
    'import(context.workspace + "/outside.mjs").then((module) => module.default)',
    'require(context.workspace + "/outside.cjs")',
    'require("./bridge.mjs").default',
    'require("parent")',
    'require("./own.cjs")',
    'fs.writeFileSync("written", "")',
    'fs.readFileSync(".env", "utf8")',
    `fs.readFileSync("${world.home}/config.yaml", "utf8")`,
    "process.env",
  ];
  const body = `const outcomes = await Promise.allSettled([${attempts.map((each) => `(async () => ${each})()`)}]);
    return outcomes.map(({ value, reason }) => value ?? reason?.message);`;
  const preamble = `import fs from "node:fs"; import { createRequire } from "node:module";
    const require = createRequire(import.meta.url);`;
  writeFiles(join(world.home, "plugins/p"), {
    "index.mjs": pluginSource({ probe: body }, preamble),
    "own.cjs": 'module.exports = "pinned";',
    "bridge.mjs": `export { default } from "${world.path("outside.mjs")}";`,
  });
  useAgent(world, { plugins: [{ name: "p", env: { NODE_PATH: world.path("node_modules") } }] });
  await trust(world, "p");
  const revoke = async () => {
    expect((await world.json(["plugins", "revoke", "p"])).revoked).toBe(true);
    return uses("p__probe");
  };
  const run = await world.turn([uses("p__probe"), revoke, DONE], [], { env: { OF_HOST: "host-sentinel" } });
  const outside = expect.stringContaining("is outside the plugin's folder");
  expect(JSON.parse(run.outputs[0])).toEqual([
    outside,
    outside,
    expect.stringContaining("require() of ES Module"),
    outside,
    "pinned",
    expect.stringContaining("EROFS"),
    expect.any(String),
    expect.stringContaining("ENOENT"),
    expect.objectContaining({ NODE_PATH: world.path("node_modules") }),
  ]);
  expect(run.outputs[0]).not.toMatch(new RegExp(`sentinel|${FAKE_KEY}`));
  expect(run.outputs[1]).toBe("The user no longer trusts the plugin p.");
});
