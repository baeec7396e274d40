import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { headStampOf } from "../../src/workspace/git/refs.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { numberedLines } from "../support/snapshot.ts";
import { World } from "../support/world.ts";

/** A project that ignores `lib/`, with a submodule that tracks a file there. Its name is one of git's own. */
function withSubmodule(options) {
  const library = new World({ "lib/x.js": numberedLines(20), ".githooks/keep": "" }, { git: true });
  const world = new World({ ".gitignore": "lib/\n" }, { git: true, ...options });
  world.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.project, "src/objects");
  world.git("commit", "-qm", "Add the submodule");
  world.git("-C", "src/objects", "config", "core.hooksPath", ".githooks");
  return world;
}

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test("a submodule has its own ignore rules, originals and hooks", async () => {
    const world = withSubmodule({ staging });
    const editOnHost = () => {
      world.write({ "src/objects/lib/x.js": numberedLines(20, { 18: "user" }) });
      return DONE;
    };
    const script =
      "cd src/objects; sed -i 2s/.*/agent/ lib/x.js; touch lib/new.js .githooks/pre-commit; sleep 0.5";
    await world.turn([runs(script), editOnHost]);

    expect(await world.json(["apply", "--merge"])).toMatchObject({
      marked: [],
      held: ["src/objects/.githooks/pre-commit"],
    });
    expect(world.read("src/objects/lib/x.js")).toBe(numberedLines(20, { 2: "agent", 18: "user" }));
    expect(world.has("src/objects/lib/new.js")).toBe(true);
  });

  test("the agent's commits last into its next turn, until the user commits", async () => {
    const world = new World({ a: "a\n", b: "b\n" }, { git: true, staging });
    const look = runs("git log --format=%s; git status --short");
    const model = await world.useModel([
      runs("echo A > a; git commit -qam Agent"),
      DONE,
      look,
      DONE,
      look,
      DONE,
    ]);
    const resume = ["--resume", (await world.run()).result.id, "More."];
    await world.run(resume);
    world.write({ b: "B\n" });
    world.git("commit", "-qam", "User");
    const last = await world.run(resume);

    expect(model.toolOutputs().slice(1)).toEqual([
      "Agent\nStart\n[exit code 0]",
      "User\nStart\n M a\n[exit code 0]",
    ]);
    expect(last.stderr).toContain(".git no longer fits");
    expect(await world.staged()).toEqual(["modified a"]);
  });

  test("later turns neither lose a staged file nor keep ignoring one whose rule has gone", async () => {
    const world = new World(
      { ".gitignore": "dist/\ngen/\n", "dist/x.js": "x", "old/a": "a" },
      { git: true, staging },
    );
    world.git("add", "-f", "dist/x.js");
    const script = [
      runs("echo y > dist/x.js; mkdir gen; echo g > gen/g; rm -r old"),
      DONE,
      runs("ls"),
      DONE,
      runs("echo dist/ > .gitignore"),
      DONE,
    ];
    const model = await world.useModel(script);
    const resume = ["--resume", (await world.run()).result.id];
    await world.run([...resume, "--plan", "Look."]);
    await world.run([...resume, "More."]);

    expect(model.toolOutputs()[1]).toBe("dist\ngen\n[exit code 0]");
    expect(await world.staged()).toEqual([
      "modified .gitignore",
      "modified dist/x.js",
      "added gen/g",
      "deleted old/a",
    ]);
  });
});

test("in place, a submodule's hooks and config cannot be changed, whatever it is called", async () => {
  const world = withSubmodule();
  const folder = ".git/modules/src/objects";
  const config = world.read(join(folder, "config"));
  await world.sh(
    `echo x >> ${folder}/config; echo x > ${folder}/hooks/post-checkout; touch src/objects/free`,
  );
  expect(world.read(join(folder, "config"))).toBe(config);
  expect([world.has(join(folder, "hooks/post-checkout")), world.has("src/objects/free")]).toEqual([
    false,
    true,
  ]);
});

test("a HEAD that names no valid branch brings no other file into the stage, and stops no turn", () => {
  const world = new World({ ".git/refs/heads/main": "the commit", "notes.txt": "private" });
  const stampWith = (name) => {
    world.write({ ".git/HEAD": `ref: ${name}\n` });
    return headStampOf({ gitFolder: world.path(".git"), commonFolder: world.path(".git") });
  };
  expect(stampWith("refs/heads/main")).toContain("the commit");
  expect(stampWith("refs/../../notes.txt")).not.toContain("private");
  expect(stampWith(`refs/heads/${"x".repeat(300)}`)).not.toContain("the commit");
});

test("each repository has its own excludes, and a clone in an ignored folder stays ignored", async () => {
  const world = withSubmodule();
  world.write({ ".git/info/exclude": "*.md\nbuild\n", ".git/modules/src/objects/info/exclude": "scratch\n" });
  world.git("clone", "-q", "src/objects", "build/dependency");
  await world.stage("touch src/objects/NEW.md src/objects/scratch; rm -rf build");
  expect(await world.staged()).toEqual(["added src/objects/NEW.md"]);
});

test("a resumed turn does not see deleted files beside ignored ones, and survives its folder being moved", async () => {
  const world = new World({ ".gitignore": "cache\n", "pkg/a.py": "a", "old/b": "b" }, { git: true });
  const model = await world.useModel([
    runs("cd ..; mkdir pkg/cache; touch pkg/cache/c; rm pkg/a.py; mv old new"),
    DONE,
    runs("ls pkg"),
    DONE,
  ]);
  const { result } = await world.run(["Go."], { cwd: world.path("old") });
  await world.run(["--resume", result.id, "More."]);
  expect(model.toolOutputs()[1]).toBe("cache\n[exit code 0]");
});
