import { execFileSync } from "node:child_process";
import { readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { markedSleep } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { snapshot } from "../support/snapshot.ts";
import { World } from "../support/world.ts";

const GOVERNING = [
  ".claude/settings.json",
  ".codex/config.toml",
  ".envrc",
  ".github/workflows/ci.yml",
  ".gitlab-ci.yml",
  ".husky/pre-commit",
  ".mcp.json",
  ".paddock/agents/a.yaml",
  ".qwen/settings.json",
  ".vscode/tasks.json",
  "pkg/.envrc",
  "tools/hooks/pre-push",
];
const writeAll = (paths) =>
  paths.map((path) => `mkdir -p $(dirname ${path}); echo planted > ${path}`).join("; ");

function withHooksPath(files, options = {}) {
  const world = new World(files, { git: true, ...options });
  world.git("config", "core.hooksPath", "tools/hooks");
  return world;
}

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test("governing files stay staged under --apply, until each is accepted by name", async () => {
    const world = withHooksPath({}, { staging });
    await world.useModel([runs(writeAll([...GOVERNING, "src/app.js", ".github/README.md"])), DONE]);
    const run = await world.paddock(["run", "--apply", "Go."]);

    expect(run.code).toBe(0);
    expect(run.stdout).toContain("Governing files stay staged until you accept them by name");
    expect(GOVERNING.filter(world.has)).toEqual([]);
    expect([world.has("src/app.js"), world.has(".github/README.md")]).toEqual([true, true]);
    expect(await world.staged()).toEqual(GOVERNING.map((path) => `added ${path}`));

    for (const flags of [["--hunks", "1-12"], ["--merge"], ["--accept", "pkg"]])
      await world.paddock(["apply", ...flags]);
    expect(GOVERNING.filter(world.has)).toEqual([]);
    await world.paddock(["apply", "--accept", ".envrc", "--accept", "./.husky/pre-commit"]);
    expect(GOVERNING.filter(world.has)).toEqual([".envrc", ".husky/pre-commit"]);
    expectProblem(await world.paddock(["apply", "--accept", ".envrcc"]), 2, "names no staged file");
  });

  test("nor can they be changed by a deletion, a rename, a link, or what a link leads to", async () => {
    const files = {
      ".envrc": "rc",
      ".mcp.json": "{}",
      "scripts/hook.sh": "hook",
      "own-policy.yaml": "",
      "shared.gitconfig": "",
    };
    const world = new World(files, { git: true, staging });
    symlinkSync("../../scripts/hook.sh", world.path(".git/hooks/pre-commit"));
    world.git("config", "include.path", "../shared.gitconfig");
    const before = snapshot(world.project);
    const script = `rm .envrc; mv .mcp.json harmless.json; ln -s elsewhere .github; ln -s elsewhere .vscode
      ${writeAll(["scripts/hook.sh", "own-policy.yaml", ".HUSKY/x"])}; echo '# x' > shared.gitconfig`;
    await world.sh(script, ["--staged", "--policy", "own-policy.yaml"]);

    expect(await world.staged()).toHaveLength(8);
    expect((await world.json(["apply"])).applied).toEqual([]);
    expect(snapshot(world.project)).toEqual(before);
  });

  test("git's hooks and config are never applied, even by name", async () => {
    const world = new World({ "a.txt": "a" }, { git: true, staging });
    const config = world.read(".git/config");
    await world.stage(
      `git config core.pager planted; ${writeAll([".git/hooks/pre-commit", "sub/.git/config", "a.txt"])}`,
    );

    expectProblem(await world.paddock(["apply", "--accept", ".git/config"]), 2, "names no staged file");
    expect((await world.paddock(["apply"])).stdout).toMatch(/Never applied \(git's own data\): .*\.git/);
    expect(world.read(".git/config")).toBe(config);
    expect([world.has(".git/hooks/pre-commit"), world.has("sub"), world.read("a.txt")]).toEqual([
      false,
      false,
      "planted\n",
    ]);
  });

  test("git on the host runs nothing that a repository's config names", async () => {
    const world = new World(
      { "a.txt": "one\n2\n3\n4\n5\n", ".gitattributes": "* filter=spy diff=spy" },
      { git: true, staging },
    );
    const marker = join(world.base, "ran");
    for (const key of ["core.fsmonitor", "filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv"]) {
      world.git("config", key, `touch ${marker} #`);
    }
    // A racy timestamp makes git compare content, and an edit during the turn makes Paddock ask for the blob.
    world.write({ "a.txt": world.read("a.txt") });
    const editOnHost = () => {
      world.write({ "a.txt": "one\n2\n3\n4\nfive\n" });
      return DONE;
    };
    await world.turn([runs("sed -i s/one/1/ a.txt; sleep 0.3"), editOnHost]);
    await world.paddock(["diff"]);
    await world.paddock(["apply", "--merge"]);

    expect(world.read("a.txt")).toBe("1\n2\n3\n4\nfive\n");
    expect(world.has("../ran")).toBe(false);
    world.git("status");
    expect(world.has("../ran")).toBe(true);
  });
});

describe("in place", () => {
  test("existing governing and read-only files cannot be written, replaced or moved away", async () => {
    const guarded = [...GOVERNING, "infra/main.tf"];
    const world = withHooksPath(Object.fromEntries(guarded.map((path) => [path, "{}"])), {
      policy: { files: { read_only: ["infra/main.tf"] } },
    });
    const [before, config] = [snapshot(world.project), world.read(".git/config")];
    await world.sh(`
      ${writeAll([...guarded, ".git/config", ".git/hooks/pre-commit", "free.txt"])}
      rm -f ${guarded.join(" ")}; git config core.pager planted
      for folder in .git .github .vscode tools infra pkg; do mv $folder moved; done`);

    expect(snapshot(world.project)).toEqual({ ...before, "free.txt": expect.stringContaining("planted") });
    expect(world.read(".git/config")).toBe(config);
    expect(world.has(".git/hooks/pre-commit")).toBe(false);
  });

  test("new ones are quarantined, and can be had back", async () => {
    const world = withHooksPath({});
    const planted = [...GOVERNING, ".git/commondir", "sub/.git/config"];
    const run = await world.sh(writeAll([...planted, "free.txt", "node_modules/x/.claude/settings.json"]));

    expect(run.code).toBe(0);
    expect(planted.filter(world.has)).toEqual([]);
    expect([world.has("free.txt"), world.has("node_modules/x/.claude/settings.json")]).toEqual([true, true]);
    const [, folder] = /Quarantined .* move it back from (\S+)\./.exec(run.stderr);
    expect(readFileSync(join(folder, ".envrc"), "utf8")).toBe("planted\n");
  });

  test("a governing link that was pointed elsewhere is put back", async () => {
    const world = new World({ "env.sh": "mine" });
    symlinkSync("env.sh", world.path(".envrc"));
    await world.sh("echo x > env.sh; echo planted > other.sh; ln -sfn other.sh .envrc");
    expect([readlinkSync(world.path(".envrc")), world.read(".envrc")]).toEqual(["env.sh", "mine"]);
  });

  test("after a hard kill, the next command quarantines them before it reads any policy", async () => {
    const world = new World();
    const sleeper = markedSleep();
    const run = world.start([
      "exec",
      "--",
      "sh",
      "-c",
      `${writeAll([".paddock/policy.yaml"])}; ${sleeper.command}`,
    ]);
    await sleeper.started();
    run.child.kill("SIGKILL");
    await sleeper.ended();

    const next = await world.sh("echo ok");
    expect(next).toMatchObject({
      code: 0,
      stdout: "ok\n",
      stderr: expect.stringContaining("Quarantined .paddock"),
    });
    expect(snapshot(world.project)).toEqual({});
  });
});

test("a governing file that the user makes long after a run was killed is left alone", async () => {
  const world = new World();
  const sleeper = markedSleep();
  const run = world.start(["exec", "--", "sleep", sleeper.seconds]);
  await sleeper.started();
  run.child.kill("SIGKILL");
  await sleeper.ended();
  execFileSync("sh", ["-c", "touch -d '1 hour ago' projects/*/watches/*"], { cwd: world.home });
  world.write({ ".envrc": "mine" });

  expect((await world.sh("true")).stderr).toContain("Check that you made it");
  expect(world.read(".envrc")).toBe("mine");
});
