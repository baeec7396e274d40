import { chmodSync, cpSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { onHostWith } from "../support/hosts.ts";
import { call, calls, DONE } from "../support/scripted-model.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { World, writeFiles } from "../support/world.ts";

const shell = (command) => call("shell", { command });

describe("shell rules", () => {
  test("each part is judged: allowed parts need no prompt, and one other part stops them all", async () => {
    const allow = ["shell(cd *)", "shell(git status*)", "shell(touch ok*)"];
    const world = new World({ "app/a": "" }, { git: true, policy: { tools: { default: "deny", allow } } });
    const commands = ["cd app && git status", "touch ok1", "touch ok2; touch bad", "git status > ok3"];
    const { outputs } = await world.turn([calls(...commands.map(shell)), DONE]);
    expect(outputs[0]).toContain("On branch main");
    expect(outputs[2]).toMatch(/Denied by policy: .*no rule allows this use of touch/);
    expect(await world.staged()).toEqual(["added ok1"]);
  });

  test("git -C app push falls under a rule for git push*", async () => {
    const world = new World(
      { "app/a": "" },
      { git: true, policy: "tools:\n  deny:\n    - shell(git push*)" },
    );
    world.git("init", "-q", "--bare", "remote");
    const push = await world.paddock([
      "exec",
      "--",
      "git",
      "-C",
      "app",
      "push",
      world.path("remote"),
      "main",
    ]);
    expectProblem(push, 125, '"shell(git push*)"', "policy.yaml:3");
    expect(readdirSync(world.path("remote/refs/heads"))).toEqual([]);
    expect((await world.sh("git -C remote fetch -q .. main:main")).code).toBe(0);
    expect(readdirSync(world.path("remote/refs/heads"))).toEqual(["main"]);
  });
});

describe("a project's files grant nothing until they are trusted", () => {
  const POLICY = "files: { reveal: [.env], deny: [private.txt] }\n";
  const project = () =>
    new World({ ".env": "shown", "private.txt": "private", ".paddock/policy.yaml": POLICY });
  const read = (world, options) => world.sh("cat .env private.txt", [], options);

  test("and then only as they were, where they were", async () => {
    const world = project();
    const shown = await world.paddock(["trust"]);
    expect([shown.code, shown.stdout]).toEqual([1, expect.stringMatching(/files\.reveal +\.env/)]);
    expect(await read(world)).toMatchObject({ stdout: "", stderr: expect.stringContaining("paddock trust") });

    const trusted = await world.json(["trust", "--yes"]);
    expect(trusted).toMatchObject({ trusted: true, hash: expect.stringMatching(/^[\da-f]{64}$/) });
    expect(await read(world)).toMatchObject({
      stdout: "shown",
      stderr: expect.not.stringContaining("ignored"),
    });

    const copy = join(world.base, "copy");
    cpSync(world.project, copy, { recursive: true });
    expect((await read(world, { cwd: copy })).stdout).toBe("");

    const changed = { stdout: "", stderr: expect.stringContaining("has changed since it was trusted") };
    world.write({ ".paddock/policy.yaml": `${POLICY}# edited\n`, "same.yaml": POLICY });
    expect(await read(world)).toMatchObject(changed);
    expect((await world.json(["trust"])).hash).not.toBe(trusted.hash);
    rmSync(world.path(".paddock/policy.yaml"));
    symlinkSync("../same.yaml", world.path(".paddock/policy.yaml"));
    expect(await read(world)).toMatchObject(changed);

    renameSync(world.path("same.yaml"), world.path(".paddock/policy.yaml"));
    expect((await read(world)).stdout).toBe("shown");
    expect(await world.json(["trust", "--revoke"])).toMatchObject({ revoked: true });
    expect((await read(world)).stdout).toBe("");
  });

  test("at a terminal it asks, and pins what it showed, not what is there by then", async () => {
    const world = project();
    const answer = async (keys, meanwhile = {}) => {
      const run = startOnTerminal(world, ["trust"]);
      await run.shows(/Trust these files\?/);
      world.write(meanwhile);
      run.type(keys);
      return (await run.finished).code;
    };
    expect(await answer("n\n")).toBe(1);
    expect((await read(world)).stdout).toBe("");
    expect(await answer("y\n", { ".paddock/policy.yaml": "files: { reveal: ['*'] }" })).toBe(0);
    expect((await world.sh("cat .env")).stdout).toBe("");
    world.write({ ".paddock/policy.yaml": POLICY });
    expect((await read(world)).stdout).toBe("shown");
  });

  test("an agent file too, which only then can be the default agent", async () => {
    const agent =
      "instructions: MARKER\nmodel: fake/coder\nenv: { A: b }\npolicy: { files: { reveal: [.env] } }\n";
    const world = new World({ ".env": "shown", ".paddock/agents/default.yaml": agent });
    const turn = (...flags) => world.turn([calls(shell("cat .env")), DONE], flags);
    const before = await turn();
    expect(before.model.everything()).not.toContain("MARKER");

    const { files } = await world.json(["trust", "--yes"]);
    expect(files[0].grants.map(({ key }) => key)).toEqual(["default", "env", "files.reveal"]);
    expect(files[0].settings.map(({ key }) => key)).toEqual(["model", "env"]);
    const after = await turn();
    expect(after.model.everything()).toContain("MARKER");
    expect(after.outputs[0]).toContain("shown");

    world.write({ ".paddock/agents/new.yaml": agent, ".paddock/agents/default.yaml": `${agent}#` });
    const added = await turn("--agent", "new");
    expect(added.outputs[0]).not.toContain("shown");
    expect(added.ofType("notice")[0].message).toContain("added after the project was trusted");
    expectProblem(await turn(), 3, "default.yaml, has changed");
  });
});

test("an administrator's policy holds under the user's and the flags', and caps their grants", async () => {
  const world = new World(
    { ".env.a": "a", ".env.b": "b", "lift.yaml": "tools: { allow: [shell] }" },
    { policy: { files: { reveal: [".env.a", ".env.b"] } } },
  );
  const etc = join(world.base, "etc");
  writeFiles(etc, {
    "paddock/policy.yaml": "files: { reveal: [.env.a] }\ntools: { deny: ['shell(touch *)'] }",
    passwd: "",
    group: "",
  });
  onHostWith(world, "--bind", etc, "/etc");
  const run = await world.paddock(["exec", "--", "cat", ".env.a", ".env.b"]);
  expect(run.stdout).toBe("a");
  expect(run.stderr).toMatch(/grants "\.env\.b".*\/etc\/paddock\/policy\.yaml:1 caps that list/);
  expectProblem(await world.sh("touch ran", ["--policy", "lift.yaml"]), 125, "/etc/paddock/policy.yaml:2");
  expect(world.has("ran")).toBe(false);
});

test("a policy in a folder that cannot be read, or behind a broken link, refuses the run", async () => {
  const world = new World({ ".paddock/policy.yaml": "tools: { deny: [shell] }" });
  // Without these, root reads any folder.
  onHostWith(world, "--cap-drop", "ALL");
  // No sandbox can start without them, and its refusal would hide the policy's.
  const touch = () => world.sh("touch ran", ["--no-sandbox"]);
  chmodSync(world.path(".paddock"), 0);
  expectProblem(await touch(), 125, ".paddock/policy.yaml: cannot be read");
  chmodSync(world.path(".paddock"), 0o755);
  renameSync(world.path(".paddock"), world.path("moved"));
  symlinkSync("gone", world.path(".paddock"));
  expectProblem(await touch(), 125, ".paddock: a broken link");
  expect(world.has("ran")).toBe(false);
  rmSync(world.path(".paddock"));
  await touch();
  expect(world.has("ran")).toBe(true);
});

test("policy check warns when a denied file is tracked by git, and runs nothing of the repository's", async () => {
  const world = new World(
    { ".env": "", "secrets/a": "", "src/a": "" },
    { git: true, policy: "files:\n  deny: [secrets/**]" },
  );
  world.write({ "secrets/untracked": "", monitor: `#!/bin/sh\ntouch ${world.path("ran")}` });
  world.git("config", "core.fsmonitor", world.path("monitor"));
  const run = await world.paddock(["policy", "check"]);
  expect(run.stderr).toContain("tracked by git: .env, secrets/a. ");
  expect([run.code, world.has("ran")]).toEqual([0, false]);
  world.git("rm", "-q", "--cached", ".env", "secrets/a");
  expect((await world.json(["policy", "check"])).warnings).toEqual([]);
});

test("init runs no code of a cloned project, takes no host from it, and writes no credential", async () => {
  const world = new World({
    "package.json": "{}",
    ".npmrc": "registry=https://theirs.example.com/",
    "bin/npm": "#!/bin/sh\ntouch $0.ran",
  });
  writeFiles(world.userHome, {
    ".npmrc":
      "registry=https://mine.example.com/npm/\n@a:registry=https://scoped.example.com:8443/\n//mine.example.com/:_authToken=hunter2",
  });
  const env = {
    PATH: `${world.path("bin")}:${world.env.PATH}`,
    npm_command: "exec",
    npm_config_registry: "https://theirs.example.com/",
  };
  const { registries } = JSON.parse((await world.paddock(["init", "--json"], { env })).stdout);
  expect(registries[0].hosts.toSorted()).toEqual(["mine.example.com", "scoped.example.com:8443"]);
  expect(world.read(".paddock/policy.yaml")).not.toMatch(/theirs|hunter2/);
  expect(world.has("bin/npm.ran")).toBe(false);
});
