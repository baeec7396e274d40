import { execFileSync } from "node:child_process";
import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Header } from "tar";
import { expect, test } from "vitest";
import { gitRemote } from "../support/git-remote.ts";
import { loopbackServer } from "../support/loopback.ts";
import { World } from "../support/world.ts";
import { inHome, template, withoutRootsSight } from "./support.ts";

const WEB = {
  "web/template.yaml": "env: {FROM: web}",
  "web/bin/hi": "#!/bin/sh\necho hi $FROM\n",
  "web/.env": "A=1",
};

/** A tar of empty entries. */
function tarOf(...entries) {
  const blocks = entries.map((entry) => {
    const header = new Header({ size: 0, mode: 0o644, type: "File", ...entry });
    header.encode();
    return header.block;
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

test("a folder and a tarball install, with ordinary modes and no secret file", async () => {
  const world = new World(WEB);
  // As the tar of macOS adds them.
  world.write({ "._web": "" });
  execFileSync("tar", ["-czf", "packed.tar.gz", "--mode=u+s,o+w", "._web", "web"], { cwd: world.project });
  expect(await world.json(["template", "install", "web"])).toMatchObject({ name: "web" });
  expect(await world.json(["template", "install", "packed.tar.gz"])).toMatchObject({ name: "packed" });
  expect(inHome(world, "templates/packed")).toEqual(["bin", "bin/hi", "template.yaml"]);
  expect(statSync(join(world.home, "templates/packed/bin/hi")).mode & 0o7777).toBe(0o755);
  expect((await world.sh("hi", ["--template", "packed"])).stdout).toBe("hi web\n");
  expect((await template(world, "install", "web")).stderr).toContain("already exists");
  expect((await world.json(["template", "install", "web", "--force"])).backup).toMatch(/web\.1$/);
});

test("a copy of a folder has no file that the policy denies where it lies", async () => {
  const own = { ".paddock/policy.yaml": "files: {deny: [web/ours, closed]}", "closed/template.yaml": "{}" };
  const policy = { files: { deny: ["*.private"] } };
  const world = new World({ ...WEB, ...own, "web/ours/a": "", "web/a.private": "" }, { policy });
  await template(world, "install", "web");
  await template(world, "init", "copy", "--user", "--from", "web");
  await template(world, "init", "again", "--user", "--from", join(world.home, "templates/web"));
  for (const name of ["web", "copy", "again"])
    expect(inHome(world, `templates/${name}`)).toEqual(["bin", "bin/hi", "template.yaml"]);
  expect((await template(world, "install", "closed")).stderr).toMatch(/policy.yaml:1.* denies/);
});

test("a broken or escaping archive says what is wrong, and leaves nothing", async () => {
  const world = new World();
  const file = { path: "template.yaml" };
  const cases = [
    ["", "is empty"],
    ["just text", "is not a tar or tar.gz"],
    [gzipSync(tarOf(file)).subarray(0, 40), "is truncated"],
    [tarOf(file, { path: "../../out" }), "leads out of its folder"],
    [tarOf(file, { path: world.path("out") }), "leads out of its folder"],
    [
      tarOf(file, { path: "l", type: "SymbolicLink", linkpath: world.project }, { path: "l/out" }),
      "behind a link",
    ],
    [tarOf(file, { path: "l", type: "SymbolicLink", linkpath: world.project }), "leads out of the template"],
    [tarOf(file, { path: "d", type: "CharacterDevice" }), "not a plain file"],
    [tarOf({ path: "huge", size: 2 ** 32 }), "The content is over"],
    [tarOf({ path: "other" }), "There is no template.yaml in t.tar"],
  ];
  for (const [bytes, message] of cases) {
    world.write({ "t.tar": bytes });
    const { stderr } = await template(world, "install", "t.tar");
    expect([world.has("out"), inHome(world, "").includes("out")]).toEqual([false, false]);
    expect(stderr).toContain(message);
  }
  expect([...inHome(world, "templates"), ...inHome(world, "incoming")]).toEqual([]);
});

test("a name or an alias cannot leave the store", async () => {
  const world = new World(WEB);
  for (const args of [
    ["install", "web", "--alias", "../out"],
    ["init", "../out", "--user"],
    ["rm", ".."],
  ]) {
    expect((await template(world, ...args)).stderr).toContain("cannot be a template's name");
  }
  expect(inHome(world, "").filter((path) => path.includes("out"))).toEqual([]);
  expect((await template(world, "install", "web", "--alias", "in")).code).toBe(0);
  expect(inHome(world, "templates")).toContain("in/template.yaml");
});

test("a copy into itself, a link loop, an unreadable file and an unknown user leave no half copy", async () => {
  const world = new World({ ...WEB, "loop/a": "", "odd/a": "", "closed/a": "", "closed/z": "" });
  symlinkSync("z", world.path("loop/z"));
  execFileSync("mkfifo", [world.path("odd/z")]);
  execFileSync("chmod", ["0", world.path("closed/z")]);
  withoutRootsSight(world);
  const cases = {
    ".": "into itself",
    loop: "a loop of links",
    odd: "not a file",
    closed: "cannot be read",
    "~nobody-here/x": "is not the home of a user",
  };
  for (const [from, message] of Object.entries(cases)) {
    expect((await template(world, "init", "t", "--from", from)).stderr).toContain(message);
    expect(world.has(".paddock")).toBe(false);
  }
  for (const args of [["t", "--from", "web"], ["blank"], ["py", "--from", "python"]])
    await template(world, "init", ...args);
  await world.paddock(["trust", "--yes"]);
  const { templates } = await world.json(["template", "list"]);
  expect(templates.filter(({ status }) => status === "ready").map(({ name }) => name)).toEqual([
    "blank",
    "node",
    "py",
    "python",
    "t",
  ]);
});

test("an index is searched and cached, and its git URL is cloned under the network rules", async () => {
  const remote = await gitRemote();
  const { url } = remote.repository("r.git", { "template.yaml": "description: From git" });
  const templates = [
    { name: "data", tags: ["Python"], source: url },
    { name: "other", source: url },
  ];
  const index = await loopbackServer(
    (_request, response) => void response.end(JSON.stringify({ templates })),
  );
  const world = new World();
  expect((await template(world, "search")).stderr).toContain("template_index");
  world.configure({ template_index: `${index.origin}/index.json` });
  expect((await world.json(["template", "search", "python"])).templates).toMatchObject([{ name: "data" }]);
  expect((await template(world, "install", "data")).stderr).toContain("denied");
  expect([index.requests.length, remote.requests.length]).toEqual([1, 0]);
  world.setPolicy({ network: { allow: [remote.host] } });
  expect(await template(world, "install", "data")).toMatchObject({ code: 0 });
  expect(inHome(world, "templates")).toEqual(["data", "data/template.yaml"]);
  index.close();
  const stale = await template(world, "search", "--refresh");
  expect(stale).toMatchObject({
    stdout: expect.stringContaining("other"),
    stderr: expect.stringContaining("The copy of"),
  });
});
