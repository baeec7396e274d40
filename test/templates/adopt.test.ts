import { chmodSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { delegates, setAgents } from "../support/children.ts";
import { DONE, runs, says } from "../support/scripted-model.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { World, writeFiles } from "../support/world.ts";
import { inHome, template, withoutRootsSight } from "./support.ts";

const writes = (text, more = "") =>
  runs(`mkdir -p paddock-template; echo '${text}' > paddock-template/template.yaml; ${more}`);
const PLACE = ".paddock/templates/project";
const adopt = (world, ...flags) => world.paddock(["init", "--adopt", ".", ...flags]);

test("the agent sees no secret file, by name or by content", async () => {
  const files = {
    ".env": "A=MARK1",
    "settings.py": 'PASSWORD = "MARK2-hunter2"',
    "utf16.txt": Buffer.from('\ufeffPASSWORD = "MARK3-hunter2"', "utf16le"),
    "hidden.txt": "MARK4",
    "docs/a": "MARK5",
    ".env.test": "A=MARK6",
    "docs/keep": "SEEN1",
    "src/docs": "SEEN2",
    ".dockerignore": "docs\n!docs/keep",
  };
  const world = new World(files);
  world.setPolicy({ files: { deny: ["hidden.txt"], reveal: [".env.test"], mount: [world.base] } });
  const look = runs(`find . ${world.project} -type f -exec cat {} + | tr -d '\\0'`);
  const model = await world.useModel([look, writes("ports: [1]"), DONE]);
  const { code, stdout, stderr } = await adopt(world, "--dry-run");
  expect([code, stdout]).toEqual([0, expect.stringContaining("ports: [1]")]);
  expect(stderr).toContain("hold a secret: settings.py, utf16.txt");
  expect(model.everything().match(/MARK\d/g)).toBeNull();
  expect(
    model
      .toolOutputs()[0]
      .match(/SEEN\d/g)
      .sort(),
  ).toEqual(["SEEN1", "SEEN2"]);
  expect([world.has(".paddock"), inHome(world, "incoming")]).toEqual([false, []]);
});

test("an adopted project's tests pass in its template", async () => {
  const manifest = { scripts: { test: "node check.mjs" }, dependencies: { adder: "file:adder.tgz" } };
  const world = new World({
    "package.json": JSON.stringify(manifest),
    "check.mjs": 'import add from "adder"; console.log("sum", add(1, 2));',
    "vendor/package/package.json": '{"name": "adder", "version": "1.0.0"}',
    "vendor/package/index.js": "module.exports = (a, b) => a + b;",
  });
  const setup = "setup: [tar -C vendor -czf adder.tgz package, npm install --offline --no-audit]";
  await world.useModel([writes(setup, "cp -r package.json vendor paddock-template/"), DONE]);
  expect(await adopt(world, "-y")).toMatchObject({ code: 0 });
  await world.paddock(["trust", "--yes"]);
  expect(await template(world, "build", "project")).toMatchObject({ code: 0 });
  expect((await world.sh("npm test")).code).not.toBe(0);
  expect(await world.sh("npm test", ["--template", "project"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("sum 3"),
  });
});

test("nothing invalid reaches the project, and the agent is told why", async () => {
  const world = new World({ "a.txt": "" });
  const attempts = [
    writes("ports: [web]"),
    writes("ports: [1]", "ln -s /usr paddock-template/out"),
    writes('env: {DB_PASSWORD: "hunter2222"}', "rm paddock-template/out"),
    runs("rm -r paddock-template; ln -s . paddock-template; echo {} > template.yaml"),
  ];
  const model = await world.useModel([...attempts.flatMap((step) => [step, DONE]), DONE, DONE]);
  expect(await adopt(world, "-y")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no valid template"),
  });
  for (const told of [
    "must be a number",
    "leads out of the template",
    "looks like a secret",
    "no such folder",
  ]) {
    expect(model.requests.at(-1).raw).toContain(told);
  }
  expect(world.has(".paddock")).toBe(false);
});

test("drift is detected, and backups are numbered", async () => {
  const world = new World({ "package.json": "{}" });
  const meddles = () => {
    world.write({ "package.json": '{"name": "later"}' });
    return DONE;
  };
  await world.useModel([
    writes("ports: [1]"),
    DONE,
    writes("ports: [2]"),
    DONE,
    writes("ports: [3]"),
    DONE,
    writes("ports: [4]"),
    meddles,
  ]);
  expect((await adopt(world)).stderr).toContain("Pass --yes");
  await adopt(world, "-y");
  expect((await adopt(world, "-y")).stdout).toContain("is up to date");
  world.write({ "package.json": '{"name": "new"}' });
  await world.paddock(["trust", "--yes"]);
  expect((await template(world, "list")).stderr).toContain("package.json changed since it was adopted");
  await adopt(world, "-y");
  world.write({ [`${PLACE}/template.yaml`]: "ports: [9]\n" });
  expect((await adopt(world, "-y")).stderr).toContain("has been edited");
  await adopt(world, "-y", "--force");
  expect((await adopt(world, "-y", "--force")).stderr).toContain(
    "package.json changed while the agent worked",
  );
  const versions = [".paddock/template-backups/project.1", ".paddock/template-backups/project.2", PLACE];
  expect(versions.map((folder) => world.read(`${folder}/template.yaml`))).toEqual([
    "ports: [1]\n",
    "ports: [9]\n",
    "ports: [3]\n",
  ]);
});

test("the project's restrictions hold in the copy", async () => {
  const world = new World({ ".paddock/policy.yaml": 'tools: {deny: ["shell(id*)"]} # MARK' });
  const model = await world.useModel([runs("id"), runs("cat .paddock/*"), writes("ports: [1]"), DONE]);
  expect(await adopt(world, "-y")).toMatchObject({ code: 0 });
  expect(model.toolOutputs()[0]).toMatch(/denied/i);
  expect(model.everything()).not.toContain("MARK");
});

test("another runtime can adopt", async () => {
  const world = new World({ "a.txt": "from the copy" });
  const script = 'mkdir paddock-template; echo "description: $(cat a.txt)" > paddock-template/template.yaml';
  writeFiles(world.home, {
    "agents/own.yaml": JSON.stringify({ runtime: "command", command: ["sh", "-c", script] }),
  });
  await world.useModel([]);
  expect(await adopt(world, "-y", "--agent", "own")).toMatchObject({ code: 0 });
  expect(world.read(`${PLACE}/template.yaml`)).toBe("description: from the copy\n");
});

test("with --describe the agent asks a person, who then accepts its template", async () => {
  const world = new World();
  const model = await world.useModel([says("Which port?"), writes("ports: [4321]"), DONE]);
  const run = startOnTerminal(world, ["template", "init", "web", "--describe", "a web server"]);
  await run.shows(/Which port\?[\s\S]*Your answer/);
  run.type("four three two one\n");
  await run.shows(/Write it\?/);
  expect(world.has(".paddock")).toBe(false);
  run.type("y\n");
  expect((await run.finished).code).toBe(0);
  expect(model.requests[1].raw).toContain("four three two one");
  expect(world.read(".paddock/templates/web/template.yaml")).toBe("ports: [4321]\n");
});

test("the agent's own rules hold, and neither its template nor its children are used", async () => {
  const world = new World(
    { "app/notes.txt": "MARK1", "app/settings.py": 'PASSWORD = "MARK2-hunter2"' },
    { git: true },
  );
  const files = { deny: ["app/notes.txt"], mount: [world.base] };
  setAgents(world, { default: { template: "app", agents: ["child"], policy: { files } }, child: {} });
  const look = runs(`cat notes.txt ${world.path("app/settings.py")}`);
  const model = await world.useModel([delegates("child", "Look."), look, writes("ports: [1]"), DONE, DONE]);
  expect(await world.paddock(["init", "--adopt", "app", "-y"])).toMatchObject({ code: 0 });
  expect(model.everything().match(/MARK\d/g)).toBeNull();

  setAgents(world, { default: { mode: "read_only" } });
  expect((await adopt(world, "-y")).stderr).toContain("is read-only");
});

test("a folder and files with odd names, or that cannot be read, do not stop it", async () => {
  const world = new World({ "项目/a.txt": "", "项目/closed": "" });
  writeFileSync(Buffer.concat([Buffer.from(world.path("项目/caf")), Buffer.of(0xe9)]), "");
  chmodSync(world.path("项目/closed"), 0);
  withoutRootsSight(world);
  await world.useModel([writes("ports: [1]"), DONE]);
  expect(await world.paddock(["init", "--adopt", "项目", "-y"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/a copy of 1 file.*\n.*caf.*closed/),
  });
  expect(world.has(`项目/${PLACE}`)).toBe(true);
});

test("with no repository too, a folder is under its project's denials and daily cap", async () => {
  const policy = { files: { deny: ["app/notes.txt"] }, network: { allow: ["registry.example"] } };
  const world = new World({ "app/notes.txt": "MARK", ".paddock/policy.yaml": JSON.stringify(policy) });
  const model = await world.useModel([runs("cat notes.txt"), writes("ports: [1]"), DONE, DONE]);
  await world.paddock(["trust", "--yes"]);
  const run = await world.paddock(["init", "--adopt", "app", "-y"]);
  expect([run.code, world.has(".paddock/templates/app")]).toEqual([0, true]);
  expect(model.everything()).not.toContain("MARK");
  expect(run.stdout + run.stderr).not.toContain("is not trusted");
  expect(JSON.stringify(await world.json(["usage", "--by", "project"]))).toContain(`"${world.project}"`);
});
