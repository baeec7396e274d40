import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { copyFolder, searchAgent } from "../../src/app/agents/find-agent.ts";
import { describeHost } from "../../src/base/host.ts";
import { RUNTIMES } from "../../src/runtimes/catalogue.ts";
import { bubblewrap } from "../../src/sandbox/bubblewrap/bubblewrap.ts";
import { runOnce } from "../../src/sandbox/run-once.ts";
import { unsandboxed } from "../../src/sandbox/unsandboxed.ts";
import { hostView } from "../../src/sandbox/view/view.ts";
import { expectProblem } from "../support/expectations.ts";
import { pathWith } from "../support/hosts.ts";
import { World, writeFiles } from "../support/world.ts";

const { codex, "claude-code": claude, "qwen-code": qwen, cursor } = RUNTIMES;
const LOGINS = { ".claude/.credentials.json": "LOGIN", ".codex/auth.json": "LOGIN", ".paddock/x": "LOGIN" };

/** Lays stand-ins out in a user's home as the installers do. Each prints `started`. */
class Machine extends World {
  at = (path) => join(this.userHome, path);

  link(path, target) {
    mkdirSync(dirname(this.at(path)), { recursive: true });
    symlinkSync(this.at(target), this.at(path));
  }

  binary = (path) => cpSync("/bin/echo", this.at(path));
  script = (path, text) => writeFiles(this.userHome, { [path]: `#!/bin/sh\n${text}\n` });

  /** As npm leaves it with no install scripts. `beside` is where its dependencies go. Returns its command. */
  package(modules, { tested, name }, { beside = `${modules}/${tested.package}/node_modules`, version } = {}) {
    const root = `${modules}/${tested.package}`;
    const manifest = JSON.stringify({ name: tested.package, version: version ?? tested.version });
    const entry = tested.binaries ? "throw 'the wrapper ran'" : "console.log(require('helper'))";
    writeFiles(this.userHome, {
      [`${root}/package.json`]: manifest,
      [`${root}/bin/entry`]: name === "claude-code" ? "#!/bin/sh\nexit 1" : `#!/usr/bin/env node\n${entry}`,
      [`${beside}/helper/index.js`]: "module.exports = 'started'",
    });
    if (tested.binaries && beside !== "nowhere") this.binary(`${beside}/${tested.binaries[0]}`);
    return `${root}/bin/entry`;
  }

  async find(runtime, folders, { sandboxed = true } = {}) {
    this.only ??= pathWith(this, "bwrap");
    const PATH = [...folders.map((folder) => (folder.startsWith("/") ? folder : this.at(folder))), this.only];
    const host = describeHost({ HOME: this.userHome, PATH: PATH.join(":") }, this.project);
    const projectRoot = this.project;
    const view = hostView(host, { projectRoot, cacheFolder: this.project, granted: [] });
    const backend = sandboxed ? bubblewrap(host, projectRoot) : unsandboxed;
    const found = await searchAgent(host, runtime, { projectRoot, view, backend });
    const spec = { mounts: [...view.mounts, ...(found?.mounts ?? [])], env: view.env, cwd: "/" };
    return found && { ...found, inside: (...argv) => runOnce(backend, spec, argv) };
  }
}

/** Each lays an agent out, and returns the folders for the PATH. */
const LAYOUTS = {
  "an npm prefix": (machine, runtime) => {
    machine.link(
      `.npm-global/bin/${runtime.program}`,
      machine.package(".npm-global/lib/node_modules", runtime),
    );
    return [".npm-global/bin"];
  },
  nvm: (machine, runtime) => {
    const prefix = ".nvm/versions/node/v22.1.0";
    machine.link(`${prefix}/bin/${runtime.program}`, machine.package(`${prefix}/lib/node_modules`, runtime));
    return [`${prefix}/bin`];
  },
  pnpm: (machine, runtime) => {
    const [modules, beside] = ["agent@1", "other@1"].map((name) => `global/5/.pnpm/${name}/node_modules`);
    machine.package(`pnpm/${modules}`, runtime, { beside: `pnpm/${beside}` });
    for (const name of ["helper", ...(runtime.tested.binaries?.[0].match(/^[^/]+\/[^/]+/) ?? [])]) {
      const up = "../".repeat(name.split("/").length + 1);
      symlinkSync(`${up}other@1/node_modules/${name}`, machine.at(`pnpm/${modules}/${name}`));
    }
    const entry = `$basedir/${modules}/${runtime.tested.package}/bin/entry`;
    machine.script(`pnpm/${runtime.program}`, `basedir=$(dirname "$0")\n  exec node  "${entry}" "$@"`);
    return ["pnpm"];
  },
  "an asdf shim": (machine, runtime) => {
    const entry = machine.package(".asdf/installs/nodejs/22/lib/node_modules", runtime);
    const answer = `[ "$*" = "which ${runtime.program}" -a "$PWD" = "$HOME" ] && echo ${machine.at(entry)}`;
    machine.script("bin/asdf", answer);
    machine.script(`.asdf/shims/${runtime.program}`, `exec asdf exec "${runtime.program}" "$@"`);
    return [".asdf/shims", "bin"];
  },
  "a Volta shim": (machine, runtime) => {
    const entry = machine.package(".volta/tools/image/packages/agent/lib/node_modules", runtime);
    machine.script(".volta/bin/volta", `echo ${machine.at(entry)}`);
    machine.script(".volta/bin/volta-shim", "exit 1");
    machine.link(`.volta/bin/${runtime.program}`, ".volta/bin/volta-shim");
    return [".volta/bin"];
  },
  "Paddock's home": (machine, runtime) => {
    const modules = `${copyFolder({ home: ".paddock" }, runtime)}/node_modules`;
    machine.link(
      `${modules}/.bin/${runtime.program}`,
      machine.package(modules, runtime, { beside: modules }),
    );
    return [];
  },
};

async function expectToStart(machine, runtime, folders) {
  writeFiles(machine.userHome, LOGINS);
  const found = await machine.find(runtime, folders);
  expect(found).toMatchObject({ version: runtime.tested?.version, warnings: [] });
  const script = '"$@" started; grep -rls LOGIN "$HOME" /run/paddock; true';
  expect(await found.inside("sh", "-c", script, "sh", ...found.argv)).toBe("started\n");
  return found;
}

describe("an agent starts in the sandbox, with no login in sight, from", () => {
  test.each(Object.keys(LAYOUTS))("%s", async (layout) => {
    for (const runtime of [codex, claude, qwen]) {
      const machine = new Machine();
      await expectToStart(machine, runtime, LAYOUTS[layout](machine, runtime));
    }
  });

  test("the makers' own installers", async () => {
    const machine = new Machine();
    machine.binary(`.local/share/claude/versions/${claude.tested.version}`);
    machine.link(".local/bin/claude", `.local/share/claude/versions/${claude.tested.version}`);
    await expectToStart(machine, claude, [".local/bin"]);

    machine.binary(".codex/bin/codex");
    machine.script(".codex/codex-path/rg", "echo helper");
    writeFiles(machine.userHome, { ".codex/codex-package.json": JSON.stringify(codex.tested) });
    machine.link(".local/bin/codex", ".codex/bin/codex");
    const { argv, inside } = await expectToStart(machine, codex, [".local/bin"]);
    expect(await inside(join(argv[0], "../../codex-path/rg"))).toBe("helper\n");

    const folder = ".local/share/cursor-agent/versions/2026.01";
    machine.script(`${folder}/cursor-agent`, 'cat "$(dirname "$(realpath "$0")")/index.js"');
    writeFiles(machine.userHome, { [`${folder}/index.js`]: "started\n" });
    machine.link(".local/bin/cursor-agent", `${folder}/cursor-agent`);
    await expectToStart(machine, cursor, [".local/bin"]);
  });
});

test("the PATH comes first, but not the project's program, a link into it, a stub or a dead shim", async () => {
  const machine = new Machine({ "bin/claude": "#!/bin/sh\n" });
  machine.link("linked/claude", "../project/bin/claude");
  machine.link("stub/claude", machine.package("stub/node_modules", claude, { beside: "nowhere" }));
  machine.script("shims/claude", 'exec asdf exec "claude" "$@"');
  const useless = [machine.path("bin"), "linked", "stub", "shims"];
  expect(await machine.find(claude, useless)).toBeUndefined();
  LAYOUTS["Paddock's home"](machine, claude);
  const copy = await machine.find(claude, useless, { sandboxed: false });
  expect(copy.argv).toEqual([expect.stringMatching(`^${machine.home}/runtimes/`)]);
  machine.link("own/claude", machine.package("own/node_modules", claude, { version: "9.0.0" }));
  const { warnings } = await machine.find(claude, [...useless, "own"]);
  expect(warnings).toEqual([expect.stringMatching(/Claude Code 9\.0\.0.*untested.*claude-code@\d/)]);
});

test("a lone program is asked its version once, in a sandbox, and again when it changes", async () => {
  const machine = new Machine();
  const log = machine.at("asked");
  machine.script("bin/codex", `echo "$@" >> ${log}; echo codex-cli ${codex.tested.version}`);
  const version = async (options) => (await machine.find(codex, ["bin"], options)).version;
  const asked = () => readFileSync(log, { encoding: "utf8", flag: "a+" });
  expect(await version()).toBe(codex.tested.version);
  expect(await version({ sandboxed: false })).toBe(codex.tested.version);
  expect(asked()).toBe("");
  appendFileSync(machine.at("bin/codex"), "exit 1");
  expect(await version({ sandboxed: false })).toBeUndefined();
  expect(asked()).toBe("--version\n");
});

test("doctor lists each agent, and a run says how to get one that is missing", async () => {
  const machine = new Machine();
  LAYOUTS["Paddock's home"](machine, claude);
  LAYOUTS["Paddock's home"](machine, qwen);
  machine.link("own/qwen", machine.package("own/node_modules", qwen, { version: "0.1.0" }));
  const env = { PATH: `${machine.at("own")}:${pathWith(machine, "bwrap")}` };
  const { code, stdout } = await machine.paddock(["doctor"], { env });
  expect(stdout).toMatch(/- codex +Not installed. Run `paddock doctor --fix codex`/);
  expect(stdout).toMatch(`✓ claude-code  ${claude.tested.version} at ${machine.home}`);
  expect(stdout).toMatch(/! qwen-code +Qwen Code 0\.1\.0.*untested.*\n.*the PATH comes first/);
  expect(code).toBe(0);
  const run = await machine.paddock(["run", "--runtime", "codex", "Go."], { env });
  expectProblem(run, 2, "Codex is not installed", "paddock doctor --fix codex");
  expect(await machine.json(["sessions", "list"])).toEqual([]);
});
