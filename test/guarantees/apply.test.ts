import { chmodSync, readdirSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { numberedLines, snapshot } from "../support/snapshot.ts";
import { World, writeFiles } from "../support/world.ts";

const edit = (line, file = "a.txt") => `sed -i '${line}s/.*/agent/' ${file}`;

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test("review shows every hunk, and rejected ones never reach the disk", async () => {
    const world = new World({ "a.txt": numberedLines(40), "b.txt": numberedLines(3) }, { staging });
    await world.stage([edit(2), edit(20), edit(38), edit(1, "b.txt")].join("; "));
    const { stdout } = await world.paddock(["diff"]);
    expect(stdout.match(/^\[\d\]/gm)).toEqual(["[1]", "[2]", "[3]", "[4]"]);

    expectProblem(await world.paddock(["apply", "--hunks", "1,5"]), 2, "no hunk 5");
    expect(world.read("a.txt")).toBe(numberedLines(40));
    expect((await world.paddock(["apply", "--hunks", "2,4"])).stdout).toContain("Still staged: 2 hunks");
    expect(world.read("a.txt")).toBe(numberedLines(40, { 20: "agent" }));
    expect(world.read("b.txt")).toBe(numberedLines(3, { 1: "agent" }));

    await world.paddock(["apply", "--hunks", "2"]);
    await world.paddock(["discard"]);
    expect(world.read("a.txt")).toBe(numberedLines(40, { 20: "agent", 38: "agent" }));
    expect(await world.staged()).toEqual([]);
  });

  test("a file that changed on the host is a conflict, and nothing is written without --merge", async () => {
    const world = new World({ "a.txt": numberedLines(20) }, { staging });
    await world.stage(`${edit(2)}; echo new > other.txt`);
    world.write({ "a.txt": numberedLines(20, { 18: "user" }) });
    const before = snapshot(world.project);

    expectProblem(await world.paddock(["apply"]), 1, "Conflict", "a.txt", "--merge");
    expect(snapshot(world.project)).toEqual(before);
    expect((await world.paddock(["apply", "--merge"])).code).toBe(0);
    expect(world.read("a.txt")).toBe(numberedLines(20, { 2: "agent", 18: "user" }));
    await world.paddock(["undo"]);
    expect(snapshot(world.project)).toEqual(before);
  });

  test.each([
    ["a clean tracked file", true, {}],
    ["a file with uncommitted edits", true, { 10: "earlier" }],
    ["a file outside git", false, {}],
  ])(
    "%s that the host saves during the turn, with its old time, is a conflict that merges",
    async (_name, git, earlier) => {
      const world = new World({ "a.txt": numberedLines(20) }, { staging, git });
      world.write({ "a.txt": numberedLines(20, earlier) });
      const saveOnHost = () => {
        const { atime, mtime } = statSync(world.path("a.txt"));
        world.write({ "a.tmp": numberedLines(20, { ...earlier, 18: "us" }) });
        utimesSync(world.path("a.tmp"), atime, mtime);
        renameSync(world.path("a.tmp"), world.path("a.txt"));
        return runs(edit(2));
      };
      const turn = await world.turn([runs("cat a.txt; sleep 0.5"), saveOnHost, DONE], ["--apply"]);

      expectProblem(turn, 1, "Conflict", "--merge");
      expect(world.read("a.txt")).toBe(numberedLines(20, { ...earlier, 18: "us" }));
      expect((await world.paddock(["apply", "--merge"])).code).toBe(0);
      expect(world.read("a.txt")).toBe(numberedLines(20, { ...earlier, 2: "agent", 18: "us" }));
    },
  );

  test("a file too large to keep an original of is still a conflict, and neither side is lost", async () => {
    const lines = (replaced) => numberedLines(200_000, replaced);
    const world = new World({ "a.txt": lines() }, { staging });
    const saveOnHost = () => {
      world.write({ "a.txt": lines({ 900: "user" }) });
      return DONE;
    };
    await world.turn([runs(edit(2)), saveOnHost]);
    expectProblem(await world.paddock(["apply"]), 1, "Conflict");
    expectProblem(await world.paddock(["apply", "--merge"]), 1, "conflict markers");
    expect(world.read("a.txt").match(/^(agent|user)$/gm)).toEqual(["agent", "user"]);
  });

  test("files that the host adds or removes during the turn are not taken for the agent's doing", async () => {
    const world = new World({ "gone.txt": "x", "edited.txt": "x", "d/a.txt": "x" }, { staging });
    const onHost = () => {
      world.write({ "added.txt": "user", "d/added.txt": "user" });
      for (const path of ["gone.txt", "edited.txt"]) rmSync(world.path(path));
      return DONE;
    };
    await world.turn([runs("echo y > edited.txt; rm -r d; sleep 0.3"), onHost]);
    expect(await world.staged()).toEqual(["deleted d/a.txt", "modified edited.txt"]);
    expectProblem(
      await world.paddock(["apply", "--merge"]),
      1,
      "edited.txt (it was deleted in the project meanwhile)",
    );
  });

  test("apply follows no link out of the project", async () => {
    const world = new World({ "d/a.txt": "a", "f.txt": "f" }, { staging });
    const outside = join(world.base, "outside");
    writeFiles(outside, { "a.txt": "a", "f.txt": "f" });
    symlinkSync(outside, world.path("out"));
    const before = snapshot(outside);
    await world.stage(
      "echo x > d/a.txt; echo x > d/new.txt; echo x > f.txt; rm out; mkdir out; echo x > out/a.txt",
    );
    expect(await world.staged()).toEqual([
      "modified d/a.txt",
      "added d/new.txt",
      "modified f.txt",
      "deleted out",
      "added out/a.txt",
    ]);

    for (const [path, target] of [
      ["d", outside],
      ["f.txt", join(outside, "f.txt")],
    ]) {
      rmSync(world.path(path), { recursive: true });
      symlinkSync(target, world.path(path));
    }
    for (const hunk of ["1", "2", "3", "5"]) {
      expectProblem(await world.paddock(["apply", "--merge", "--hunks", hunk]), 1, "Conflict");
    }
    expect((await world.paddock(["apply", "--hunks", "4,5"])).code).toBe(0);
    expect(world.read("out/a.txt")).toBe("x\n");
    expect(snapshot(outside)).toEqual(before);
  });

  test("a link that the agent makes is staged as a link, and its target is not read", async () => {
    const world = new World({ "d/a.txt": "a" }, { staging });
    writeFiles(world.userHome, { "a.txt": "host-only-content" });
    await world.stage("ln -s ~/a.txt leak; rm -r d; ln -s ~ d");
    const { stdout } = await world.paddock(["diff"]);
    expect(stdout).toContain(`link to ${world.userHome}/a.txt`);
    expect(stdout).not.toContain("host-only-content");
    await world.paddock(["apply"]);
    expect(readdirSync(world.userHome)).toContain("a.txt");
  });
});

test("overlapping edits are merged between markers, exit 1, and can be undone", async () => {
  const world = new World({ "a.txt": numberedLines(3) });
  await world.stage(edit(2));
  world.write({ "a.txt": numberedLines(3, { 2: "user" }) });
  expectProblem(await world.paddock(["apply", "--merge"]), 1, "conflict markers in a.txt", "paddock undo");
  expect(world.read("a.txt")).toBe("1\n<<<<<<< yours\nuser\n=======\nagent\n>>>>>>> staged\n3\n");
  await world.paddock(["undo"]);
  expect(world.read("a.txt")).toBe(numberedLines(3, { 2: "user" }));
});

test("undo does not overwrite what the user changed after the apply", async () => {
  const world = new World({ "a.txt": "1\n", "b.txt": "1\n" });
  await world.stage(`${edit(1)}; ${edit(1, "b.txt")}`);
  await world.paddock(["apply"]);
  world.write({ "b.txt": "user\n" });
  expectProblem(await world.paddock(["undo"]), 1, "b.txt (it was changed after the apply)");
  expect([world.read("a.txt"), world.read("b.txt")]).toEqual(["agent\n", "user\n"]);
});

test("an apply that is killed at any step is completed or rolled back by the next command", async () => {
  const world = new World({ "a.txt": "a", "old/b.txt": "b", swap: "file" });
  chmodSync(world.path("old"), 0o750);
  writeFiles(world.base, {
    "kill.cjs": `
      const fs = require("node:fs");
      let remaining = Number(process.env.KILL_AT);
      for (const name of ["renameSync", "unlinkSync", "rmdirSync"]) {
        const real = fs[name];
        fs[name] = (...args) => {
          const result = real(...args);
          if (--remaining === 0) process.kill(process.pid, "SIGKILL");
          return result;
        };
      }`,
  });
  const before = snapshot(world.project);
  await world.stage("echo A > a.txt; rm -r old swap; mkdir swap; echo c > swap/c.txt");
  const staged = await world.staged();
  await world.paddock(["apply"]);
  const after = snapshot(world.project);
  await world.paddock(["undo"]);

  let caughtHalfWay = 0;
  for (let step = 1; ; step++) {
    const env = { NODE_OPTIONS: `--require ${world.base}/kill.cjs`, KILL_AT: String(step) };
    expect((await world.paddock(["apply"], { env })).code).toBe(null);
    if (
      ![before, after].map((tree) => JSON.stringify(tree)).includes(JSON.stringify(snapshot(world.project)))
    )
      caughtHalfWay++;
    const stillStaged = await world.staged();
    expect(snapshot(world.project)).toEqual(stillStaged.length > 0 ? before : after);
    if (stillStaged.length === 0) break;
    expect(stillStaged).toEqual(staged);
  }
  expect(caughtHalfWay).toBeGreaterThanOrEqual(4);
});

test("a hunk that was passed over does not reach the disk by --apply or by an undo", async () => {
  const world = new World({ "a.txt": numberedLines(20) });
  const { result, model } = await world.turn([runs(`${edit(2)}; ${edit(19)}`), DONE]);
  await world.paddock(["apply", "--hunks", "1"]);
  expectProblem(await world.run(["--resume", result.id, "--apply", "More."]), 2, "passed over");
  expect(model.requests).toHaveLength(2);

  for (const command of ["discard", "undo", "apply"]) await world.paddock([command]);
  expect(world.read("a.txt")).toBe(numberedLines(20, { 2: "agent" }));
});

test("Ctrl-C while the work is being collected stops --apply", async () => {
  const world = new World({
    // Interrupts Paddock as it saves the stage.
    "../interrupt.cjs": `
      const fs = require("node:fs");
      const { renameSync } = fs;
      fs.renameSync = (from, to) => {
        if (to.endsWith("/stage.json")) process.kill(process.pid, "SIGINT");
        return renameSync(from, to);
      };`,
  });
  const turn = await world.turn([runs("touch a"), DONE], ["--apply"], {
    env: { NODE_OPTIONS: "--require ../interrupt.cjs" },
  });
  expect([turn.code, world.has("a")]).toEqual([130, false]);
  expect(await world.staged()).toEqual(["added a"]);
});

test("undo restores set-id bits, which an edit drops", async () => {
  const world = new World({ tool: "old" });
  chmodSync(world.path("tool"), 0o2755);
  await world.stage("echo new > tool; chmod 2755 tool");
  await world.paddock(["apply"]);
  expect(snapshot(world.project)).toEqual({ tool: "755 new\n" });
  await world.paddock(["undo"]);
  expect(snapshot(world.project)).toEqual({ tool: "2755 old" });
});
