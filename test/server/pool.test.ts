import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { eventually } from "../support/server.ts";
import { asOrdinaryUser } from "../support/users.ts";
import { guestsOf, layersIn, processesOf, Shell, serveShell } from "../support/warm.ts";
import { writeFiles } from "../support/world.ts";

const FILES = { "src/a": "a\n", "src/b": "b\n", ".env": "secret\n", ".gitignore": "build\n" };

test.each([
  ["an overlay", { staging: "overlay" }],
  ["a copy", { staging: "copy" }],
  [
    "an ordinary user's overlay, under limits",
    { before: asOrdinaryUser, policy: { sandbox: { processes: 200 } } },
  ],
])("on %s, turns share one guest, and looking at the work does not cost it", async (_name, options) => {
  const { server, world } = await serveShell({ files: FILES, git: true, ...options });
  const shell = new Shell(server);
  await shell.run("echo more >> src/a; mkdir build; echo kept > build/out");
  const [{ pid }] = guestsOf(server);
  const [{ id }] = (await server.ok("GET", "/api/sessions")).data;
  expect((await shell.call("GET", "/diff")).body.files).toMatchObject([{ path: "src/a" }]);
  expect(await world.staged(id)).toEqual(["modified src/a"]);
  expect(await world.json(["sessions", "list"])).toMatchObject([{ staged_files: 1 }]);
  expect(await shell.run("git status --short; rm src/b")).toMatchObject({ age: 2, output: " M src/a" });
  expect(await world.staged(id)).toEqual(["modified src/a", "deleted src/b"]);
  expect((await shell.run()).age).toBe(3);
  expect(guestsOf(server)).toMatchObject([{ pid }]);

  expect((await world.paddock(["apply", id])).code).toBe(0);
  expect(await shell.run("cat src/*")).toMatchObject({ age: 1, output: "a\nmore" });
  // A warm session with no changes is no candidate, and its layer is no interrupted turn.
  await new Shell(server).run("touch new");
  const [{ id: other }] = (await server.ok("GET", "/api/sessions")).data;
  expect((await world.paddock(["discard"])).stderr.match(/^ {2}\w{12}\b/gm)).toEqual([`  ${other}`]);
  expect(await world.json(["discard", other])).toMatchObject({ discarded: ["new"], interrupted: false });
  await eventually(() => guestsOf(server).length, 1);
  expect((await shell.run()).age).toBe(2);
});

test("the least recently used goes first, and a deletion or a shutdown leaves nothing", async () => {
  const { server, world } = await serveShell({ files: FILES, settings: { warm_sandboxes: 2 } });
  const [first, second, third] = [new Shell(server), new Shell(server), new Shell(server)];
  await first.run();
  await second.run("mkdir build; echo kept > build/out; touch new");
  await first.run();
  await third.run();
  await eventually(() => layersIn(world).sort(), [first.id, third.id].sort());
  expect(guestsOf(server)).toHaveLength(2);
  expect((await first.run()).age).toBe(3);
  expect(await second.run("cat build/out new")).toMatchObject({ age: 1, output: "kept" });

  await first.call("DELETE");
  await eventually(() => layersIn(world), [second.id]);
  expect(guestsOf(server)).toHaveLength(1);
  expect((await server.stop()).code).toBe(0);
  expect(layersIn(world)).toEqual([]);
  expect(await world.staged(second.id)).toEqual(["added new"]);
});

test("an idle sandbox is evicted, and with no pool none is kept", async () => {
  const brief = await serveShell({ settings: { warm_seconds: 0.2 } });
  await new Shell(brief.server).run();
  await eventually(() => [processesOf(brief.server), layersIn(brief.world)], [[], []]);

  const none = await serveShell({ settings: { warm_sandboxes: 0 } });
  await new Shell(none.server).run();
  expect([processesOf(none.server), layersIn(none.world)]).toEqual([[], []]);
});

test("a sandbox is not used again if a new one would differ, or if it has died or stirred", async () => {
  const { server, world } = await serveShell({ files: FILES });
  const shell = new Shell(server);
  await shell.run("echo own > src/.env");
  expect(await shell.run("cat src/.env 2>/dev/null")).toMatchObject({ age: 1, output: "" });
  expect((await shell.run("head -c 70000000 /dev/zero > /tmp/large")).age).toBe(2);
  expect((await shell.run("mkdir locked; echo in > locked/in; chmod 0 locked")).age).toBe(1);
  expect(await shell.run("cat locked/in")).toMatchObject({ age: 1, output: "in" });
  expect((await shell.run("touch x", { mode: "read_only" })).output).toContain("Read-only");
  expect(await shell.run("touch x", { mode: "staged" })).toMatchObject({ age: 1, output: "" });
  world.setPolicy({ sandbox: { memory_mb: 2000 } });
  expect((await shell.run()).age).toBe(1);
  for (const signal of ["SIGKILL", "SIGCONT"]) {
    process.kill(guestsOf(server)[0].pid, signal);
    await eventually(() => processesOf(server), []);
    expect(await shell.run()).toMatchObject({ age: 1, status: "completed" });
  }
  expect((await shell.run()).age).toBe(2);
});

test("a large project starts each turn cold on an overlay, and stays warm on a copy", async () => {
  const script = `mkdir many; cd many; seq ${LIMITS.warmProjectFiles + 1} | xargs touch`;
  const before = (world) => execFileSync("sh", ["-c", script], { cwd: world.project, env: world.env });
  const { server, world } = await serveShell({ before });
  const shell = new Shell(server);
  expect([(await shell.run()).age, (await shell.run()).age]).toEqual([1, 1]);
  world.configure({ staging: "copy" });
  expect([(await shell.run()).age, (await shell.run()).age]).toEqual([1, 2]);
});

test("git's config is read again at each turn, and so is what it includes", async () => {
  const { server, world } = await serveShell({ files: FILES, git: true });
  const shell = new Shell(server);
  const name = async () => (await shell.run("git config --system user.name")).output;
  const naming = (value) => `[user]\n\tname = ${value}\n`;
  expect([await name(), await name()]).toEqual(["Test", "Test"]);
  writeFiles(world.userHome, { ".gitconfig": `${naming("Second")}[include]\n\tpath = more\n` });
  expect([await name(), await name()]).toEqual(["Second", "Second"]);
  writeFiles(world.userHome, { more: naming("Third") });
  expect(await name()).toBe("Third");
});

test("a warm session's model is sent what a cold one's is, through an approval and a discard", async () => {
  const sent = [];
  for (const warm_sandboxes of [1, 0]) {
    const policy = { tools: { ask: ["shell(touch*)"] } };
    const { server, world, model } = await serveShell({ policy, settings: { warm_sandboxes } });
    const first = await server.run({ workspace: "app", prompt: "echo a > a" });
    const guests = guestsOf(server).map(({ pid }) => pid);
    const { approvals } = await server.next(first, { prompt: "touch b" });
    const { turn } = await server.ok("POST", `/api/approvals/${approvals[0].id}/answer`, { approved: true });
    await server.ended(turn);
    expect(guestsOf(server).map(({ pid }) => pid)).toEqual(guests);
    expect(guests).toHaveLength(warm_sandboxes);
    await world.paddock(["discard", first.session_id]);
    await server.next(first, { prompt: "ls" });
    expect(model.everything()).toContain("discarded your staged changes to a, b");
    sent.push(model.requests.map(({ body }) => body.messages.slice(1)));
  }
  expect(sent[0]).toEqual(sent[1]);
});
