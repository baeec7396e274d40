import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { installTools, toolsFolder } from "../../scripts/conda-tools.mjs";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { Served } from "../support/server.ts";
import { CLEAN_PATH, REPOSITORY, World, writeFiles } from "../support/world.ts";
import { CONSUMER, TSC } from "./consumer.ts";

const README = readFileSync(join(REPOSITORY, "README.md"), "utf8");
const [FROM_CLONE] = /npm install --global "\$\(npm pack.*?\)"/.exec(README);
const [FROM_URL] = /npm install --global .*?git\+URL/.exec(README);
const NODE_24 = toolsFolder("node-24");

beforeAll(() => installTools(NODE_24, ["nodejs=24"]));

function run(program, args, cwd, env) {
  return promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(error.stdout + error.stderr);
  });
}

/** A new repository of the files as they are now, with nothing installed or built. */
async function newClone(world) {
  const clone = join(world.base, "paddock");
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const paths = (await run("git", listing, REPOSITORY)).stdout.split("\0");
  for (const path of paths.filter((path) => path && existsSync(join(REPOSITORY, path)))) {
    cpSync(join(REPOSITORY, path), join(clone, path));
  }
  await run("sh", ["-c", "git init -q && git add -A && git commit -qm All"], clone, world.env);
  return clone;
}

/** npm keeps this machine's registry and cache, but not the settings of the `npm run` that is above. */
function installerEnv(world, prefix) {
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(HOME|npm_config_registry|NODE_EXTRA_CA_CERTS|.*_proxy)$/i.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    PATH: world.env.PATH,
    npm_config_prefix: prefix,
    npm_config_prefer_offline: "true",
  };
}

const WAYS = {
  "a clone": (clone) => [FROM_CLONE, clone],
  "a git URL": (clone) => [FROM_URL.replace("URL", `file://${clone}`), dirname(clone)],
};
const OWN = { major: process.versions.node.split(".")[0], bin: dirname(process.execPath) };
const NEWER = { major: "24", bin: join(NODE_24, "bin") };

// Each takes a whole build. The first is the README's main line, on the Node that no other suite runs on.
const PAIRS = [
  { way: "a clone", ...NEWER },
  { way: "a git URL", ...NEWER },
  { way: "a clone", ...OWN },
  { way: "a git URL", ...OWN },
].slice(0, process.env.PADDOCK_TEST_INSTALL === "all" ? undefined : 1);

test.each(PAIRS)(
  "from $way on Node $major, it does the main job, serves the console, and is a typed library",
  async ({ way, major, bin }) => {
    const world = new World(
      { "sum.js": "exports.sum = function sum(a, b) { return a - b; };\n" },
      { git: true },
    );
    const prefix = join(world.base, "prefix");
    world.env.PATH = `${join(prefix, "bin")}:${bin}:${CLEAN_PATH}`;
    const [line, folder] = WAYS[way](await newClone(world));
    await run("sh", ["-c", line], folder, installerEnv(world, prefix));
    await run("rm", ["-r", "paddock"], world.base);
    world.command = ["paddock"];

    const turn = await world.turn([
      calls(call("grep", { pattern: "a - b" }), call("find_symbol", { target: "sum" })),
      runs("sed -i 's/a - b/a + b/' sum.js && node --version"),
      DONE,
    ]);
    const found = expect.stringContaining("sum.js:1");
    expect(turn.outputs).toEqual([found, found, expect.stringContaining(`v${major}.`)]);
    expect([turn.code, turn.stderr, await world.staged()]).toEqual([0, "", ["modified sum.js"]]);
    expect((await world.paddock(["apply"])).code).toBe(0);
    expect((await world.sh(`node -p "require('./sum.js').sum(2, 3)"`)).stdout).toBe("5\n");
    expect((await world.json(["audit", "verify"])).ok).toBe(true);

    const served = await Served.start(world);
    const page = await served.request("GET", "/console/");
    const script = await served.request("GET", /<script[^>]* src="([^"]+)"/.exec(page.text)[1]);
    expect([script.status, script.headers.get("content-type")]).toEqual([
      200,
      expect.stringContaining("javascript"),
    ]);

    const consumer = join(world.base, "consumer");
    writeFiles(consumer, CONSUMER);
    mkdirSync(join(consumer, "node_modules"));
    symlinkSync(join(prefix, "lib/node_modules/paddock"), join(consumer, "node_modules/paddock"));
    await run("node", [TSC], consumer, world.env);
    world.setPolicy({ tools: { ask: ["shell(touch*)"] } });
    await world.useModel([runs("touch a"), DONE, runs("touch b"), DONE]);
    for (const file of ["./fix.mjs", "./fix.cjs"]) {
      expect(await run("node", [join(consumer, "watcher.mjs"), file], world.project, world.env)).toEqual({
        stdout: "start\nfalse true\ntrue\n0 invalid_request\ncompleted true\ntrue\n",
        stderr: "",
      });
    }
    expect([world.has("a"), world.has("b")]).toEqual([true, true]);
  },
);
