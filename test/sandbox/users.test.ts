import { execFileSync } from "node:child_process";
import { chmodSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { onHostWith } from "../support/hosts.ts";
import { loopbackServer } from "../support/loopback.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { asOrdinaryUser, IS_ROOT, NOBODY } from "../support/users.ts";
import { World } from "../support/world.ts";

/** Run by an ordinary user, the tests become root of a user namespace. */
function asRoot(world) {
  if (!IS_ROOT) onHostWith(world, "--uid", "0", "--gid", "0", "--cap-add", "ALL");
}

describe.each([
  ["an ordinary user", asOrdinaryUser, /^[1-9]\d*\n/],
  ["root", asRoot, /^0\n/],
])("for %s", (_name, become, uid) => {
  test.each(["overlay", "copy"])("the main job works on %s staging", async (staging) => {
    const world = new World(
      { ".env": "hidden", "d/a.txt": "a", "locked/b.txt": "b" },
      { git: true, staging },
    );
    await world.useModel([
      runs("id -u; cat .env; rm -r d; mkdir d; echo x > d/x; mkdir shut; echo y > shut/y; chmod 0 shut"),
      DONE,
    ]);
    chmodSync(world.path("locked"), 0o555);
    become(world);

    const run = await world.run(["--apply", "Go."]);
    expect(run.stderr).toBe("");
    expect(run.ofType("tool_result")[0].output).toMatch(uid);
    expect(run.stdout).not.toContain("hidden");
    expect([world.has("d/a.txt"), world.read("d/x"), world.read("shut/y")]).toEqual([false, "x\n", "y\n"]);
    expect((await world.paddock(["doctor"])).code).toBe(0);
  });

  test("the proxy and a forwarded port work", async () => {
    const { origin, port } = await loopbackServer((_request, response) => response.end("reached "));
    const world = new World({}, { policy: { network: { allow: [`127.0.0.1:${port}`] } } });
    const script = `curl -s ${origin}; curl -s --noproxy '' ${origin}`;
    await world.useModel([runs(script), DONE]);
    become(world);

    expect((await world.sh(script)).stdout).toBe("reached reached ");
    expect((await world.run()).ofType("tool_result")[0].output).toMatch(/^reached reached/);
  });
});

test("taking the permissions from a folder hides nothing from the masks or the quarantine", async () => {
  const world = new World({ "config/.env": "hidden" });
  asOrdinaryUser(world);
  const planted = await world.sh("mkdir sly; echo x > sly/.envrc; chmod 100 sly");
  expect(planted.stderr).toContain("Quarantined sly/.envrc");

  chmodSync(world.path("config"), 0o100);
  expect((await world.sh("chmod 755 config; cat config/.env; echo end")).stdout).toBe("end\n");
});

test("applied files belong to the project's owner, whoever applies them", async () => {
  const world = new World({ "a.txt": "a" });
  if (IS_ROOT) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, world.project]);
  await world.stage("echo b > a.txt; mkdir d; echo c > d/c.txt");
  await world.paddock(["apply"]);
  const owners = ["a.txt", "d", "d/c.txt"].map((path) => statSync(world.path(path)).uid);
  expect(owners).toEqual(Array(3).fill(statSync(world.project).uid));
  expect(world.read("a.txt")).toBe("b\n");
});

test("deleting a folder that the user cannot read loses no other work", async () => {
  const world = new World({ "data/pg/base": "rows", "data/notes": "n" }, { staging: "overlay" });
  asOrdinaryUser(world);
  chmodSync(world.path("data/pg"), 0);
  await world.stage("echo work > a; rm -rf data");
  expect(await world.staged()).toEqual(["added a", "deleted data/notes"]);
  expect((await world.paddock(["apply"])).code).toBe(0);
});

test("another user's private folder on the PATH is passed over", async () => {
  const world = new World({ "../other/bin/tool": "#!/bin/sh" });
  if (IS_ROOT) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, world.path("../other")]);
  chmodSync(world.path("../other"), IS_ROOT ? 0o700 : 0);
  const env = { PATH: `${world.path("../other/bin")}:${world.env.PATH}` };
  expect(await world.sh("echo ok", [], { env })).toMatchObject({ code: 0, stdout: "ok\n" });
});
