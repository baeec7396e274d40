import { execFile, execFileSync } from "node:child_process";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { saveStage } from "../../src/app/backup/save-stage.ts";
import { Stage } from "../../src/workspace/staging/stage.ts";
import { MANY_FILES } from "../../src/workspace/staging/trash.ts";
import { eventually, Served } from "../support/server.ts";
import { asOrdinaryUser } from "../support/users.ts";
import { layersIn, Shell, serveShell } from "../support/warm.ts";
import { REPOSITORY } from "../support/world.ts";

const FILES = { a: "a\n", ".gitignore": "build\n" };

function stateFolderOf(world) {
  const projects = join(world.home, "projects");
  return join(projects, readdirSync(projects)[0]);
}

/** Makes a path that no system call takes, and takes the permissions from its end. */
function burrow(folder) {
  const name = "d".repeat(240);
  const descend = `for i in $(seq 20); do mkdir ${name}; cd -P ${name}; done`;
  return `(mkdir -p ${folder}; cd ${folder}; ${descend}; touch end; chmod 0 .)`;
}

test("a backup leaves out the ignored files that a warm turn rewrote meanwhile", async () => {
  const { server, world } = await serveShell({ files: FILES });
  const shell = new Shell(server);
  await shell.run("mkdir build; echo 1 > build/out");
  const stage = new Stage({ root: world.project, stateFolder: stateFolderOf(world) }, shell.id);
  async function keptAcross(saveFrom) {
    const states = [];
    await saveStage(
      { saveFrom, leaveOut: () => {}, saveAs: (_file, content) => states.push(JSON.parse(content)) },
      stage,
    );
    return states[0].kept;
  }
  expect(await keptAcross(async () => true)).toEqual(["build"]);
  const rewrite = async () => expect((await shell.run("echo 2 > build/out")).age).toBe(2);
  expect(await keptAcross(rewrite)).toEqual([]);
});

test("a large layer is deleted in the background, whoever removes it", async () => {
  const before = (world) => {
    const script = `mkdir many; cd many; seq ${MANY_FILES} | xargs touch`;
    execFileSync("sh", ["-c", script], { cwd: world.project, env: world.env });
  };
  const { server, world } = await serveShell({ files: FILES, staging: "copy", before });
  const shell = new Shell(server);
  const removals = {
    discard: () => shell.call("POST", "/discard"),
    shutdown: async () => {
      await shell.server.stop();
      shell.server = await Served.start(world);
    },
    adoption: async () => {
      await shell.server.stop("SIGKILL");
      shell.server = await Served.start(world);
    },
  };
  for (const [name, remove] of Object.entries(removals)) {
    await shell.run("touch new");
    const trash = join(stateFolderOf(world), "trash");
    rmSync(trash, { recursive: true, force: true });
    expect(layersIn(world)).toEqual([shell.id]);
    await remove();
    await eventually(() => layersIn(world), []);
    expect.soft(existsSync(trash), name).toBe(true);
    await eventually(() => (existsSync(trash) ? readdirSync(trash) : []), []);
  }
});

test("the layer of a program that never closes is removed as the next one opens", async () => {
  const { server, world } = await serveShell({ files: FILES });
  await server.stop();
  const runProgram = (body) => {
    const script = `require("paddock").Paddock.open({ cwd: process.argv[1] }).then(async (paddock) => { ${body} })`;
    const options = { cwd: REPOSITORY, env: world.env };
    return promisify(execFile)(process.execPath, ["-e", script, world.project], options);
  };
  await runProgram('await (await paddock.run("touch new", { workspace: "." })).result()');
  expect(layersIn(world)).toHaveLength(1);
  await runProgram("process.exit()");
  expect(layersIn(world)).toEqual([]);
  expect(await world.staged()).toEqual(["added new"]);
});

test.each(["overlay", "copy"])("on %s, a path that is too long costs only itself", async (staging) => {
  const { server, world } = await serveShell({ files: FILES, git: true, staging, before: asOrdinaryUser });
  const shell = new Shell(server);
  const kept = `${burrow(".git/x")}; ${burrow("build")}; echo kept > build/out; touch one`;
  expect((await shell.run(kept)).status).toBe("completed");
  expect((await shell.run(`${burrow("deep")}; touch two`)).status).toBe("completed");
  expect(layersIn(world)).toEqual([]);
  const { files, left_out } = (await shell.call("GET", "/diff")).body;
  expect(files.map(({ path }) => path)).toEqual(["one", "two"]);
  expect(left_out).toContainEqual({ path: expect.stringMatching(/^deep\/d+\//), reason: "unsupported" });
  expect((await shell.run("cat build/out")).output).toBe("kept");
  expect((await shell.call("POST", "/discard")).status).toBe(200);
  expect(readdirSync(join(stateFolderOf(world), "stages"))).toEqual([]);
});

test.each(["overlay", "copy"])("on %s, a project may hold a path that is too long", async (staging) => {
  const { server, world } = await serveShell({ files: FILES, git: true, staging });
  const onHost = (script) => execFileSync("bash", ["-c", script], { cwd: world.project, env: world.env });
  const folders = [".git/x", ".git/objects/x", "deep"];
  onTestFinished(() => void onHost(`chmod -R u+rwX .; rm -rf ${folders.join(" ")}`));
  onHost(folders.map(burrow).join("; "));
  const shell = new Shell(server);
  expect(await shell.run("cat a; rm -r deep; touch new")).toMatchObject({ status: "completed", output: "a" });
  expect(await world.staged(shell.id)).toEqual(["added new"]);
  expect((await shell.call("POST", "/apply")).body.applied).toEqual(["new"]);
});
