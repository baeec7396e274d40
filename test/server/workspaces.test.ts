import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { expectProblem } from "../support/expectations.ts";
import { gitRemote } from "../support/git-remote.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { eventually, Served, serve } from "../support/server.ts";
import { snapshot } from "../support/snapshot.ts";
import { clone, filesOf, foldersOf, tarOf, upload } from "../support/workspaces.ts";
import { scratchFolder, World, writeFiles } from "../support/world.ts";

test("a workspace is made, is the default, is worked in, and goes once its sessions have", async () => {
  const { server, world, model } = await serve([runs("cp in out"), DONE, runs("cat in"), DONE]);
  const status = async (...request) => (await server.request(...request)).status;
  await server.ok("POST", "/api/workspaces", { name: "default" });
  for (const [name, expected] of [
    ["default", 409],
    ["app", 409],
    ["../x", 400],
  ]) {
    expect(await status("POST", "/api/workspaces", { body: { name } })).toBe(expected);
  }
  expect((await server.ok("GET", "/api/workspaces")).data).toEqual([
    { name: "app", source: { type: "host" }, created_at: null },
    { name: "default", source: { type: "empty" }, created_at: expect.any(String) },
  ]);
  const key = await server.key("admin", "other");
  expect((await server.ok("GET", "/api/workspaces", undefined, { key })).data).toEqual([]);
  for (const workspace of ["default", "app", world.project]) {
    expect(await status("POST", "/api/sessions", { key, body: { workspace } })).toBe(404);
  }

  const files = filesOf(server, "/api/workspaces/default");
  await files.write("in", "one");
  const turn = await server.run();
  await server.ok("POST", `/api/sessions/${turn.session_id}/apply`);
  expect((await files.read("out")).text).toBe("one");
  await files.write("in", "two");
  await server.next(turn);
  expect(model.toolOutputs().at(-1)).toContain("two");

  expect(await status("DELETE", "/api/workspaces/app")).toBe(403);
  expect((await filesOf(server, "/api/workspaces/app").write("a", "x")).status).toBe(403);
  expect(await status("DELETE", "/api/workspaces/default")).toBe(409);
  await server.ok("DELETE", `/api/sessions/${turn.session_id}`);
  await server.ok("DELETE", "/api/workspaces/default");
  expect([foldersOf(world), readdirSync(join(world.home, "projects"))]).toEqual([[], []]);
});

test("a project has only so many workspaces, however many requests race", async () => {
  const { server } = await serve([]);
  const make = (_, n) => server.request("POST", "/api/workspaces", { body: { name: `w${n}` } });
  const replies = await Promise.all(Array.from({ length: LIMITS.projectWorkspaces + 3 }, make));
  expect(replies.map(({ status }) => status).filter((status) => status !== 201)).toEqual([409, 409, 409]);
});

test("a clone checks out a branch, a tag, a commit or another ref, with submodules and history", async () => {
  const remote = await gitRemote();
  const library = remote.repository("library", { l: "library" });
  const app = remote.repository("app", { v: "first", ".github/workflows/ci.yml": "on: push\n" });
  app.git("tag", "-a", "v1", "-m", "One");
  app.git("checkout", "-q", "--detach");
  app.git("update-ref", "refs/pull/1/head", app.commit({ v: "pull" }));
  app.git("checkout", "-q", "-b", "topic/x", "main");
  app.commit({ v: "topic" });
  app.git("checkout", "-q", "main");
  app.commit({ v: "main" });
  app.addSubmodule("lib", "../library", library.head);
  const script = [runs("git status --short; git log --oneline | wc -l; echo more >> lib/l"), DONE];
  const { server, world, model } = await serve(script, { policy: { network: { allow: [remote.host] } } });

  const refs = { main: undefined, topic: "topic/x", first: "v1", pull: "refs/pull/1/head" };
  for (const [name, ref] of Object.entries(refs)) {
    expect((await clone(server, name, { url: app.url, ref })).text).toContain('"commit"');
    expect((await filesOf(server, `/api/workspaces/${name}`).read("v")).text).toBe(name);
  }
  const short = await clone(server, "short", { url: app.url, ref: app.head.slice(0, 8) });
  expect(short.body.source.commit).toBe(app.head);
  const bare = await clone(server, "bare", { url: remote.repository("bare").url });
  expect(bare.body.source.commit).toBe(null);
  await clone(server, "alone", { url: app.url, submodules: false });
  expect(await filesOf(server, "/api/workspaces/alone").list("lib")).toEqual([]);
  for (const source of [{ url: app.url, ref: "absent" }, { url: `${app.url}-absent` }]) {
    expect((await clone(server, "bad", source)).body.error.code).toBe("source_failed");
  }
  expect(foldersOf(world)).toHaveLength(7);

  const { session_id } = await server.run({ workspace: "main" });
  expect(model.toolOutputs()).toEqual(["3\n[exit code 0]"]);
  expect((await server.ok("POST", `/api/sessions/${session_id}/apply`)).applied).toEqual(["lib/l"]);
  expect((await world.paddock(["audit", "verify"])).code).toBe(0);
});

test("clones are bounded in number and size, and end with their request or the server", async () => {
  const remote = await gitRemote(({ url }) => url.startsWith("/silent"));
  const { server, world } = await serve([], { policy: { network: { allow: [remote.host] } } });
  const url = `http://${remote.host}/silent`;
  const leave = new AbortController();
  const start = (name, options) => clone(server, name, { url }, options).catch(() => undefined);
  for (let n = 0; n < LIMITS.projectTransfers; n++) start(`w${n}`, { signal: leave.signal });
  await eventually(() => remote.requests.length, LIMITS.projectTransfers);
  expect((await upload(server, "more", tarOf(["a", "a"]))).status).toBe(429);
  leave.abort();
  await eventually(() => foldersOf(world), []);

  const growing = start("growing");
  await eventually(() => remote.requests.length, LIMITS.projectTransfers + 1);
  execFileSync("truncate", ["-s", "2G", join(foldersOf(world)[0], "sparse")]);
  expect((await growing).status).toBe(413);

  const cut = start("cut");
  await eventually(() => remote.requests.length, LIMITS.projectTransfers + 2);
  expect((await server.stop()).code).toBe(0);
  expect([(await cut)?.status, foldersOf(world)]).toEqual([503, []]);
});

test("what a killed server was making is removed by the next", async () => {
  const remote = await gitRemote(() => true);
  const { server, world } = await serve([], { policy: { network: { allow: [remote.host] } } });
  clone(server, "w", { url: `http://${remote.host}/silent` }).catch(() => {});
  await eventually(() => remote.requests.length, 1);
  await server.stop("SIGKILL");
  expect(foldersOf(world)).toHaveLength(1);
  await Served.start(world);
  await eventually(() => foldersOf(world), []);
});

test("a real tar's archive comes back as it went in", async () => {
  const { server } = await serve([]);
  const [source, back] = [scratchFolder(), scratchFolder()];
  const long = `${"é".repeat(100)}/${"n".repeat(200)}`;
  const files = { [long]: "long", "bin/run": "#!/bin/sh\n", "-a b": "", big: Buffer.alloc(3e6, "\0\x01z") };
  writeFiles(join(source, "top"), files);
  mkdirSync(join(source, "top/empty"));
  symlinkSync(long, join(source, "top/link"));
  linkSync(join(source, "top/big"), join(source, "top/hard"));
  for (const format of ["gnu", "pax"]) {
    const body = execFileSync("tar", ["cz", `--format=${format}`, "-C", source, "top"]);
    await server.ok("POST", `/api/workspaces/${format}/archive?strip=1`, body);
    const input = await filesOf(server, `/api/workspaces/${format}`).download();
    mkdirSync(join(back, format));
    execFileSync("tar", ["xz", "-C", join(back, format)], { input });
    expect(snapshot(join(back, format))).toEqual(snapshot(join(source, "top")));
  }
});

test("padding that unpacks without end is cut off", async () => {
  const { server } = await serve([]);
  const zeros = gzipSync(Buffer.alloc(LIMITS.workspaceBytes / 64));
  const body = Buffer.concat([gzipSync(tarOf(["a", "a"])), ...Array(64).fill(zeros)]);
  expect((await upload(server, "w", body)).status).toBe(413);
});

test.each(["overlay", "copy"])(
  "a session's files are those that its agent left, staged as %s",
  async (staging) => {
    const work =
      "rm -r gone swap; echo s > swap; echo new > src/a; mkdir -p n/m; echo d > n/m/d; echo o > dist/out";
    const files = {
      "gone/a": "a",
      "swap/a": "a",
      "src/a": "old",
      "src/b": "b",
      "dist/old": "o",
      ".gitignore": "dist\n",
    };
    const world = new World(files, { git: true, staging });
    await world.useModel([runs(work), DONE]);
    const server = await Served.start(world);
    const session = filesOf(server, `/api/sessions/${(await server.run({ workspace: "app" })).session_id}`);
    expect(await session.list()).toEqual([".gitignore", "dist", "n", "src", "swap"]);
    expect([await session.list("n/m"), await session.list("dist")]).toEqual([
      ["n/m/d"],
      ["dist/old", "dist/out"],
    ]);
    const replies = await Promise.all(["src/a", "src/b", "dist/out", "swap"].map(session.read));
    expect(replies.map(({ text }) => text)).toEqual(["new\n", "b", "o\n", "s\n"]);
    expect(Object.fromEntries(replies[0].headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": "attachment",
      "x-content-type-options": "nosniff",
    });
    for (const path of ["gone/a", "swap/a"]) expect((await session.read(path)).status).toBe(404);
    expect((await session.call("GET", "files", { after: "dist", limit: 1 })).body).toEqual({
      data: [{ path: "n", type: "folder", size: 0 }],
      has_more: true,
    });
    expect((await filesOf(server, "/api/workspaces/app").read("src/a")).text).toBe("old");
  },
);

test("a file is written with its mode and folders, and deleted", async () => {
  const { server, world } = await serve([]);
  await server.ok("POST", "/api/workspaces", { name: "w" });
  const files = filesOf(server, "/api/workspaces/w");
  await files.write("bin/run", "one", { executable: true });
  await files.write("bin/run", "");
  expect(statSync(join(foldersOf(world)[0], "bin/run"))).toMatchObject({ size: 0, mode: 0o100755 });
  expect((await files.write("bin", "x")).status).toBe(409);
  expect((await files.write("n".repeat(256), "x")).status).toBe(400);
  expect((await files.write("big", Buffer.alloc(LIMITS.writtenFileBytes + 1))).status).toBe(413);
  expect((await files.remove("bin/run")).status).toBe(204);
  expect([(await files.remove("bin/run")).status, await files.list()]).toEqual([404, []]);
});

test("host folders are checked at start-up, and --workspace adds one", async () => {
  const world = new World({ "src/a": "a" }, { git: true });
  mkdirSync(join(world.home, "inner"));
  for (const [flag, said] of [
    ["app", "is not NAME=PATH"],
    ["app=absent", "is not a folder"],
    ["app=src", "only a part of a repository"],
    ["app=~", "everything in it"],
    [`app=${world.base}`, "holds Paddock's home"],
    [`app=${world.home}/inner`, "lies in Paddock's home"],
  ]) {
    expectProblem(await world.paddock(["serve", "--port", "0", "--workspace", flag]), 2, said);
  }
  const server = await Served.start(world, {}, { args: ["--workspace", "here=."] });
  expect((await server.ok("GET", "/api/workspaces")).data.map(({ name }) => name)).toEqual(["app", "here"]);
  expect(await filesOf(server, "/api/workspaces/here").list()).toEqual(["src"]);
});
