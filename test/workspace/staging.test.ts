import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CODE_TOOL_NAMES } from "../../src/policy/tool-rules.ts";
import { expectProblem } from "../support/expectations.ts";
import { stagedIn } from "../support/in-process.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { numberedLines, snapshot } from "../support/snapshot.ts";
import { requireProgram, World, writeFiles } from "../support/world.ts";

const FILES = {
  "edit.txt": numberedLines(10),
  "gone.txt": "gone\n",
  "old name.txt": "moves\n",
  "logo.bin": Buffer.from([0, 1, 2, 255]),
  "tool.sh": "echo hi\n",
  "latin1.txt": Buffer.from("caf\xe9\r\nb", "latin1"),
  "same.txt": "same\n",
  "tree/a/1.txt": "1\n",
  "tree/a/2.txt": "2\n",
  "remade/old.txt": "old\n",
  "remade/deep/old.txt": "deep\n",
  "to-file/inner.txt": "inner\n",
  "to-folder": "was a file\n",
  "to-link": "becomes a link\n",
};
const EVERY_KIND = `
  sed -i s/^5/five/ edit.txt; rm gone.txt; mv 'old name.txt' 'né"w.txt'; printf '\\0\\377\\1' >> logo.bin
  chmod +x tool.sh; printf c >> latin1.txt; touch same.txt empty; mv tree moved
  rm -r remade to-file to-folder; mkdir -p remade/deep to-folder; echo new > remade/deep/new.txt
  echo file > to-file; echo x > to-folder/x; ln -sf edit.txt to-link; ln -sfn same.txt link
  printf '#!/bin/sh\\n' > run.sh; chmod 755 run.sh; head -c 3000 /dev/zero > new.bin`;

function worldOfEveryKind(options) {
  const world = new World(FILES, options);
  symlinkSync("edit.txt", world.path("link"));
  const expected = join(world.base, "expected");
  cpSync(world.project, expected, { recursive: true, verbatimSymlinks: true });
  execFileSync("sh", ["-ec", EVERY_KIND], { cwd: expected, env: world.env });
  return { world, before: snapshot(world.project), after: snapshot(expected) };
}

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test.each([true, false])("every kind of change is staged, applied and undone (git: %s)", async (git) => {
    const { world, before, after } = worldOfEveryKind({ staging, git });
    await world.stage(EVERY_KIND);

    expect(snapshot(world.project)).toEqual(before);
    expect(await stagedIn(world)).toEqual([
      "modified edit.txt",
      "added empty",
      "deleted gone.txt",
      "modified latin1.txt",
      "modified link",
      "modified logo.bin",
      "renamed tree/a/1.txt -> moved/a/1.txt",
      "renamed tree/a/2.txt -> moved/a/2.txt",
      "added new.bin",
      'renamed old name.txt -> né"w.txt',
      "added remade/deep/new.txt",
      "deleted remade/deep/old.txt",
      "deleted remade/old.txt",
      "added run.sh",
      "added to-file",
      "deleted to-file/inner.txt",
      "deleted to-folder",
      "added to-folder/x",
      "modified to-link",
      "modified tool.sh",
    ]);
    expect((await world.paddock(["apply"])).code).toBe(0);
    expect(snapshot(world.project)).toEqual(after);
    expect(await stagedIn(world)).toEqual([]);
    expect((await world.paddock(["undo"])).code).toBe(0);
    expect(snapshot(world.project)).toEqual(before);
    expect(await stagedIn(world)).toHaveLength(20);
  });

  test("a resumed turn sees every kind of change as it was left", async () => {
    const { world, after } = worldOfEveryKind({ staging });
    const list = "find . ! -type d -printf '%p %y %m %s\\n' | sort";
    const model = await world.useModel([runs(`${EVERY_KIND}; ${list}`), DONE, runs(list), DONE]);
    const { result } = await world.run();
    await world.run(["--resume", result.id, "--apply", "Again."]);

    const [first, second] = model.toolOutputs();
    expect(first).toContain("./run.sh f 755");
    expect(second).toBe(first);
    expect(snapshot(world.project)).toEqual(after);
  });

  test("a later turn builds on a partial apply, on the user's own edits and on ignored files", async () => {
    const world = new World(
      { "a.txt": numberedLines(20), "b.txt": "b\n", ".gitignore": "build/\n" },
      { staging, git: true },
    );
    const model = await world.useModel([
      runs(
        "sed -i 's/^2$/two/; s/^19$/late/' a.txt; echo B > b.txt; echo t > temp.txt; mkdir build; echo built > build/out",
      ),
      DONE,
      runs("cat b.txt build/out; grep -c '[a-z]' a.txt; echo more >> b.txt; rm temp.txt"),
      DONE,
    ]);
    const { result } = await world.run();
    await world.paddock(["apply", "--hunks", "1,3"]);
    world.write({ "b.txt": "B by the user\n" });
    await world.run(["--resume", result.id, "Again."]);

    expect(model.toolOutputs()[1]).toBe("B by the user\nbuilt\n2\n[exit code 0]");
    expect(await stagedIn(world)).toEqual(["modified a.txt", "modified b.txt"]);
    expect((await world.paddock(["apply"])).code).toBe(0);
    expect(world.read("a.txt")).toBe(numberedLines(20, { 2: "two", 19: "late" }));
    expect(world.read("b.txt")).toBe("B by the user\nmore\n");
  });

  test("ignored files and commits are not applied, and the summary says so", async () => {
    const files = {
      ".gitignore": "*.log\nnode_modules/\nout/\n",
      "pkg/.gitignore": "!keep.log\n!out/\n",
      "kept.log": "tracked\n",
    };
    const world = new World(files, { staging, git: true });
    world.git("add", "-f", "kept.log");
    writeFiles(world.userHome, { ".config/git/ignore": "*.swp\n" });
    world.write({ ".git/info/exclude": "scratch\n" });
    await world.stage(`
      mkdir -p node_modules/x pkg/out new/cache; echo cache/ > new/.gitignore
      for f in a.log a.swp scratch node_modules/x/i.js new/cache/c pkg/keep.log pkg/out/o kept.log; do echo x >> $f; done
      git add -A; git commit -qm 'By the agent'`);

    expect(await stagedIn(world)).toEqual([
      "modified kept.log",
      "added new/.gitignore",
      "added pkg/keep.log",
      "added pkg/out/o",
    ]);
    const { stdout } = await world.paddock(["apply"]);
    const ignored = /Never applied \(ignored by git\): (.*)/.exec(stdout)[1].split(", ");
    expect(ignored.sort()).toEqual(["a.log", "a.swp", "new/cache", "node_modules", "scratch"]);
    expect(stdout).toContain("Never applied (git's own data): .git");
    expect(world.git("log", "--format=%s")).toBe("Start\n");
    expect(world.has("node_modules")).toBe(false);
  });

  test("odd things are left out or made harmless, and the rest still applies", async () => {
    const world = new World({}, { staging });
    mkdirSync(Buffer.from(`${world.project}/caf\xe9`, "latin1"));
    await world.stage(
      "mkfifo pipe; touch \"$(printf 'bad\\377')\"; truncate -s 2G huge; echo x > suid; chmod 4755 suid; mkdir shut; echo x > shut/f; chmod 0 shut/f shut",
    );

    const { left_out, applied } = await world.json(["apply"]);
    expect(left_out.map(({ path }) => path).sort()).toEqual(["bad\ufffd", "huge", "pipe"]);
    expect(applied).toEqual(["shut/f", "suid"]);
    expect(execFileSync("stat", ["-c", "%a", world.path("suid")], { encoding: "utf8" })).toBe("755\n");
  });

  test("--plan sees the staged work and can change nothing", async () => {
    const world = new World({ "a.txt": "a\n" }, { staging });
    const model = await world.useModel([
      runs("echo b > b.txt"),
      DONE,
      runs("cat b.txt; touch c.txt; rm a.txt"),
      DONE,
    ]);
    const { result } = await world.run();
    await world.run(["--resume", result.id, "--plan", "Plan."]);

    expect(model.toolOutputs()[1]).toMatch(/^b\n.*Read-only file system\n.*Read-only file system/);
    expect(model.requests[2].body.tools.map((tool) => tool.function.name)).toEqual([
      "read_file",
      "glob",
      "grep",
      "shell",
      "web_fetch",
      ...CODE_TOOL_NAMES,
      "delegate",
    ]);
    expect(await stagedIn(world)).toEqual(["added b.txt"]);
  });
});

test("diff --patch gives git what it needs for every kind of change", async () => {
  const { world, after } = worldOfEveryKind({ git: true });
  await world.stage(EVERY_KIND);
  writeFileSync(join(world.base, "all.patch"), (await world.paddock(["diff", "--patch"])).bytes);
  world.git("apply", "--whitespace=nowarn", "../all.patch");
  expect(snapshot(world.project)).toEqual(after);
});

test("a mode change is a hunk of its own", async () => {
  const world = new World({ "a.sh": "one\n" });
  chmodSync(world.path("a.sh"), 0o640);
  await world.stage("echo two > a.sh; chmod 750 a.sh");
  await world.paddock(["apply", "--hunks", "2"]);
  expect(snapshot(world.project)).toEqual({ "a.sh": "640 two\n" });
  await world.paddock(["apply"]);
  expect(snapshot(world.project)).toEqual({ "a.sh": "750 two\n" });
});

test("with several sessions an id is needed, and it works from any folder", async () => {
  const world = new World({ "sub/x": "" }, { git: true });
  await world.stage("echo a > a.txt");
  await world.sh("echo b > b.txt", ["--staged"], { cwd: world.path("sub") });
  const [second, first] = (await world.json(["sessions", "list"])).map(({ id }) => id);

  for (const command of ["diff", "apply", "discard"])
    expectProblem(await world.paddock([command]), 2, first, second);
  expect((await world.paddock(["apply", second.slice(0, 6)], { cwd: world.base })).code).toBe(0);
  expect([world.has("a.txt"), world.has("sub/b.txt")]).toEqual([false, true]);
  expect((await world.json(["discard"])).discarded).toEqual(["a.txt"]);
  const [projectState] = readdirSync(join(world.home, "projects"));
  expect(readdirSync(join(world.home, "projects", projectState, "stages"))).toEqual([second]);
  expectProblem(await world.paddock(["apply"]), 1, "No changes are staged");
  expectProblem(await world.paddock(["diff", "zzzz"]), 2, 'no session "zzzz"');
});

test.each([
  ["has no overlays", `[ "$1" = --help ] && { BWRAP --help | grep -v overlay; exit; }`],
  [
    "cannot mount one",
    `[ "$1" = --args ] && [ ! -e "$0.tried" ] && { : > "$0.tried"; echo "bwrap: Can't make overlay mount on /newroot/p: Invalid argument" >&2; exit 1; }`,
  ],
])("staging falls back to a copy where bubblewrap %s", async (_name, behaviour) => {
  const world = new World();
  const script = `#!/bin/sh\n${behaviour}\nexec BWRAP "$@"\n`.replaceAll("BWRAP", requireProgram("bwrap"));
  writeFiles(world.base, { "old/bwrap": script });
  const env = { PATH: `${join(world.base, "old")}:${world.env.PATH}` };

  const turn = await world.turn([runs("echo a > a.txt"), DONE], [], { env });
  expect(turn.ofType("staged")).toMatchObject([{ layer: "copy", files: [{ path: "a.txt" }] }]);
  expect((await world.turn([DONE])).ofType("staged")).toMatchObject([{ layer: "overlay" }]);
});

test("--in-place changes the project at once, and stages nothing", async () => {
  const world = new World();
  expect((await world.turn([runs("echo a > a.txt"), DONE], ["--in-place"])).code).toBe(0);
  expect(world.read("a.txt")).toBe("a\n");
  expect(await stagedIn(world)).toEqual([]);
});

test("--apply applies only a turn that completed", async () => {
  const world = new World();
  expect((await world.turn([runs("echo a > a.txt")], ["--apply"])).code).toBe(1);
  expect(world.has("a.txt")).toBe(false);
  expect(await stagedIn(world)).toEqual(["added a.txt"]);
});

test("a session that fell back to a copy keeps its ignored files for the next turn", async () => {
  const world = new World({ ".gitignore": "out\n" });
  // Fails every overlay mount, as a file system that cannot carry an overlay does.
  const refusal = `[ "$1" = --args ] && [ -d ${world.home}/projects/*/stages/*/turn/upper ] && { echo "bwrap: Can't make overlay mount" >&2; exit 1; }`;
  writeFiles(world.base, { "old/bwrap": `#!/bin/sh\n${refusal}\nexec ${requireProgram("bwrap")} "$@"\n` });
  const env = { PATH: `${join(world.base, "old")}:${world.env.PATH}` };
  const model = await world.useModel([runs("echo built > out"), DONE, runs("cat out"), DONE]);

  const first = await world.run(["Go."], { env });
  await world.run(["--resume", first.result.id, "More."], { env });
  expect(first.ofType("staged")[0].layer).toBe("copy");
  expect(model.toolOutputs()[1]).toBe("built\n[exit code 0]");
});
