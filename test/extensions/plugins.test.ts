import {
  chmodSync,
  cpSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { hashOfListing, listFolder } from "../../src/app/pinned/listing.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { expectProblem } from "../support/expectations.ts";
import { pluginSource, trust, useAgent, uses } from "../support/hooks.ts";
import { markedSleep } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { storedBytes, storeSecrets } from "../support/vault.ts";
import { REPOSITORY, scratchFolder, World, writeFiles } from "../support/world.ts";

/** A project that has trusted these plugins, given by the source of each. */
async function worldWith(sources, plugins = Object.keys(sources), options = {}) {
  const files = Object.entries(sources).map(([name, source]) => [
    `.paddock/plugins/${name}/index.mjs`,
    source,
  ]);
  const world = new World(Object.fromEntries(files), options);
  useAgent(world, { plugins });
  await trust(world);
  return world;
}

const offered = ({ model }) =>
  model.requests[0].body.tools
    .map((tool) => tool.function.name)
    .filter((name) => name.startsWith("plugin__"));
const warnings = (run) => run.ofType("notice").map(({ message }) => message);

test("the example plugin sees staged files, and bad input and thrown errors can be corrected", async () => {
  const world = new World();
  cpSync(join(REPOSITORY, "examples/plugins/todos"), world.path(".paddock/plugins/todos"), {
    recursive: true,
  });
  useAgent(world, { plugins: ["todos"] });
  await trust(world, "todos");
  const list = (input) => uses("todos__list", input);
  const script = [
    runs("echo '// TODO: this' > a.js"),
    list({ path: "a.js" }),
    list({ path: 1 }),
    list({ path: "b" }),
    DONE,
  ];
  for (const flags of [[], ["--no-sandbox", "--in-place"]]) {
    expect((await world.turn(script, flags)).outputs.slice(1)).toEqual([
      "1: // TODO: this",
      expect.stringContaining("/path must be string"),
      expect.stringContaining("ENOENT"),
    ]);
  }
});

test("a plugin keeps its state, may print, has its results capped, and does not start in a turn that leaves it alone", async () => {
  const preamble = `import fs from "node:fs"; import { execSync } from "node:child_process";
    fs.appendFileSync("starts", "x"); let total = 0;`;
  const tools = {
    count:
      'console.log("{}"); fs.writeSync(1, "[\\n"); execSync("echo hi; cat", { stdio: "inherit" }); return { total: ++total };',
    flood: 'return "é".repeat(5_000_000);',
    hidden: "",
  };
  const settings = { name: "p", workspace: "write", tools: ["c*", "flood"] };
  const world = await worldWith({ p: pluginSource(tools, preamble) }, [settings]);
  const run = await world.turn([uses("p__count"), uses("p__flood"), uses("p__count"), DONE], ["--in-place"]);
  expect(offered(run)).toEqual(["plugin__p__count", "plugin__p__flood"]);
  expect(run.outputs).toEqual(['{"total":1}', expect.stringContaining("characters cut]"), '{"total":2}']);
  expect(run.outputs[1].length).toBeLessThan(110_000);
  expect(offered(await world.turn([DONE], ["--in-place"]))).toEqual(offered(run));
  expect(world.read("starts")).toBe("x");
});

test("a plugin that will not start, hangs or dies is named with its last stderr, and the turn goes on", async () => {
  const sleep = markedSleep();
  const tools = {
    hang: `console.error("spinning"); spawn("sleep", ["${sleep.seconds}"], { detached: true }); for (;;);`,
    die: 'console.error("dying of " + input.cause); process.exit(7);',
    fine: 'return "fine";',
  };
  const sources = {
    lacking: 'import "left-pad";',
    empty: "export default {};",
    broken: "\nexport default {{",
    misnamed: pluginSource({ "a b": "" }),
    odd: 'export default [{ name: "t", description: "T.", inputSchema: { type: "text" }, run() {} }];',
    p: pluginSource(tools, 'import { spawn } from "node:child_process";'),
  };
  const world = await worldWith(sources, [
    "lacking",
    "empty",
    "broken",
    "misnamed",
    "odd",
    { name: "p", timeout_seconds: 1 },
  ]);
  world.configure({ transcripts: false });
  const afterHang = async () => {
    await sleep.ended();
    return uses("p__die", { cause: "call-text" });
  };
  const run = await world.turn([uses("p__hang"), afterHang, uses("p__fine"), DONE]);
  expect(run.outputs).toEqual([
    "The plugin p gave no answer in 1 s, and was killed.",
    "The plugin p ended with exit code 7.",
    "fine",
  ]);
  expect(warnings(run).sort()).toEqual([
    expect.stringMatching(/plugin broken ended.*index.mjs:2.*SyntaxError/s),
    expect.stringMatching(/plugin empty ended.*default export must be/s),
    expect.stringMatching(/plugin lacking ended.*left-pad.*installed in its own folder/s),
    expect.stringMatching(/plugin misnamed gave an invalid list of tools \(0.name/),
    expect.stringMatching(/plugin p ended.*\n {2}dying of call-text$/),
    expect.stringMatching(/plugin p gave no answer.*\n {2}spinning$/),
    expect.stringMatching(/tool t of the plugin odd is left out/),
  ]);
  expect(storedBytes(world) + (await world.paddock(["audit", "export"])).stdout).not.toContain("call-text");
});

test("secrets reach their plugin alone, and a tool's effect follows from what its sandbox allows", async () => {
  const source = pluginSource({
    get: "return process.env.API_TOKEN?.length ?? 0;",
    post: "return process.env.API_TOKEN;",
  });
  const keyed = { name: "keyed", secrets: ["API_TOKEN"], read_only_tools: ["get"] };
  const world = await worldWith({ keyed: source, plain: source }, [keyed, "plain"]);
  await storeSecrets(world, { API_TOKEN: "vault-sentinel-0123" });
  const script = [
    uses("keyed__get"),
    uses("plain__get"),
    runs('echo "[$API_TOKEN]"'),
    uses("keyed__post"),
    DONE,
  ];
  const run = await world.turn(script, ["--plan"]);
  expect(run.outputs.slice(0, 3)).toEqual(["19", "0", expect.stringContaining("[]")]);
  expect(run.model.everything() + run.stdout).not.toContain("vault-sentinel");

  world.setPolicy({ network: { allow: ["api.example.com"] }, tools: { ask: ["plugin__*"] } });
  expect(offered(await world.turn([DONE], ["--plan"]))).not.toContain("plugin__keyed__post");
  expect((await world.turn([uses("keyed__post")])).result.approvals).toMatchObject([{ effect: "acts" }]);
});

test("no cut leaves part of a plugin's secret, and a program that the agent wrote is not given it", async () => {
  const tools = {
    complain: 'throw new Error("x ".repeat(88) + process.env.TOKEN);',
    spawn: 'return String(execSync("uname"));',
    die: 'console.error(process.env.TOKEN, "y ".repeat(1990), "end"); process.exit(1);',
  };
  const source = pluginSource(tools, 'import { execSync } from "node:child_process";');
  const world = await worldWith({ p: source }, [{ name: "p", secrets: ["TOKEN"] }]);
  world.write({ "bin/uname": "#!/bin/sh\necho planted" });
  world.env.PATH = `${world.path("bin")}:${world.env.PATH}`;
  await storeSecrets(world, { TOKEN: "sentinel-0123456789-abcdefghij-sentinel" });
  const run = await world.turn([...Object.keys(tools).map((tool) => uses(`p__${tool}`)), DONE]);
  expect(run.stdout + storedBytes(world)).not.toContain("sentinel");
  expect(run.outputs[1]).toBe("Linux\n");
  expect(warnings(run)).toEqual([expect.stringMatching(/y {2}end$/)]);
});

test("plugins are listed, trusted and revoked one at a time, on the record", async () => {
  const says = (word) => pluginSource({ who: `return "${word}";` });
  const world = new World({ ".paddock/plugins/p/index.mjs": says("project"), ".paddock/policy.yaml": "{}" });
  writeFiles(world.home, {
    "plugins/p/package.json": '\uFEFF{ "main": "lib/main" }',
    "plugins/p/lib/main.js": says("user").replace("export default", "module.exports ="),
  });
  useAgent(world, { plugins: ["p"] });
  const statuses = async () =>
    (await world.json(["plugins", "list"])).plugins.map(({ scope, status }) => `${scope} ${status}`);
  expect((await world.paddock(["plugins", "trust", "p"])).code).toBe(1);
  expectProblem(await world.paddock(["plugins", "trust", "pp"]), 2, 'Did you mean "p"?');
  await trust(world);
  expect(await statuses()).toEqual(["project trusted", "user untrusted"]);
  expectProblem(await world.turn([DONE]), 3, "paddock plugins trust p --user");
  await trust(world, "p", "--user");
  expect((await world.turn([uses("p__who"), DONE])).outputs).toEqual(["user"]);

  chmodSync(world.path(".paddock/plugins/p/index.mjs"), 0o755);
  expect((await world.paddock(["plugins", "list"])).stdout).toMatch(
    /changed since.*\n.*\n {2}index.mjs has changed/,
  );
  await world.paddock(["plugins", "revoke", "p"]);
  expect((await world.json(["trust"])).files.map(({ status }) => status)).toEqual(["trusted", "untrusted"]);
  rmSync(join(world.home, "plugins/p"), { recursive: true });
  expect(await statuses()).toEqual(["project untrusted", "user unusable"]);
  await world.paddock(["plugins", "revoke", "p", "--user"]);
  expect(readdirSync(join(world.home, "pinned"))).toEqual([]);
  const kinds = (await world.auditEntries()).map(({ kind }) => kind);
  expect(kinds.filter((kind) => kind?.startsWith("plugin_"))).toEqual([
    "plugin_trusted",
    "plugin_revoked",
    "plugin_revoked",
  ]);
});

test("a plugin that has become a link is refused, even to the same files", async () => {
  const world = await worldWith({ p: pluginSource({ t: "" }) });
  renameSync(world.path(".paddock/plugins/p"), world.path("elsewhere"));
  symlinkSync("../../elsewhere", world.path(".paddock/plugins/p"));
  expectProblem(await world.turn([DONE]), 3, "it now leads to");
  await trust(world);
  expect((await world.turn([DONE])).code).toBe(0);
});

test("a folder that is too large, or that leads out of the project, is left out of trust", async () => {
  const world = new World({ ".paddock/plugins/huge/data": "", ".paddock/plugins/fine/index.mjs": "" });
  truncateSync(world.path(".paddock/plugins/huge/data"), LIMITS.pinnedBytes + 1);
  symlinkSync(world.userHome, world.path(".paddock/hooks"));
  const { stdout, stderr } = await world.paddock(["trust", "--yes", "--json"]);
  expect(stderr).toMatch(
    /hooks cannot be pinned: it is a link that leads out.*huge cannot be pinned: it holds more/s,
  );
  expect(JSON.parse(stdout).files).toMatchObject([{ file: world.path(".paddock/plugins/fine") }]);
});

test("a file that is known by its stamp is read again after a write that keeps its size and mtime", async () => {
  const folder = scratchFolder();
  const write = (content) => {
    writeFiles(folder, { "a.js": content });
    utimesSync(join(folder, "a.js"), 1000, 1000);
  };
  write("one");
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  const known = await listFolder(folder).finally(() => clock.mockRestore());
  expect(await listFolder(folder, [{ ...known[0], content: "remembered" }])).toMatchObject([
    { content: "remembered" },
  ]);
  await vi.waitFor(async () => {
    write("two");
    expect(hashOfListing(await listFolder(folder, known))).not.toBe(hashOfListing(known));
  });
});
