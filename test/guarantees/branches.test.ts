import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { besideBranches, commit, commitsOf, everyObject } from "../support/branches.ts";
import { expectProblem } from "../support/expectations.ts";
import { numberedLines } from "../support/snapshot.ts";
import { World } from "../support/world.ts";

test("every commit of a branch obeys the file rules, and holds none of the user's uncommitted work", async () => {
  const files = {
    "a.txt": numberedLines(20),
    ".env": "A=1\n",
    "locked.txt": "locked\n",
    ".gitignore": "*.log\n",
  };
  const world = new World(files, { git: true, policy: { files: { read_only: ["locked.txt"] } } });
  world.write({ "a.txt": numberedLines(20, { 18: "PRIVATE edit" }), "notes.txt": "PRIVATE notes\n" });
  const plant = (path: string) =>
    `git update-index --add --cacheinfo 100644,$(echo BARRED ${path} | git hash-object -w --stdin),${path}`;
  await world.stage(
    [
      "echo passing > passing.txt; echo BARRED later > later.txt; echo BARRED > .envrc; echo BARRED > .mcp.json",
      "echo BARRED > out.log; git add -A; git add -f out.log; git update-index --force-remove .env",
      `${plant("locked.txt")}; ${plant("sub/.env")}; git commit -qm First`,
      `rm passing.txt later.txt .envrc; echo '{}' > .mcp.json; sed -i 2s/.*/agent/ a.txt; ${commit("Second")}`,
      "mkdir .husky; echo BARRED > .husky/pre-commit; echo last > last.txt",
    ].join("; "),
  );
  world.setPolicy({ files: { deny: ["later.txt"] } });

  const report = await world.json(["apply", "--branch", "fix", "--accept", ".mcp.json"]);
  expect(commitsOf(world, "fix")).toEqual([
    "First: A passing.txt",
    "Second: A .mcp.json, M a.txt, D passing.txt",
    "Add the changes that were left uncommitted: A last.txt",
  ]);
  expect(world.git("show", "fix:a.txt")).toBe(numberedLines(20, { 2: "agent" }));
  expect(everyObject(world)).not.toMatch(/BARRED|PRIVATE/);
  expect(report).toMatchObject({ held: [".husky/pre-commit"], merged: ["a.txt"], hunks_left: 1 });
  expect(report.withheld).toEqual([".envrc", ".mcp.json", "a.txt", "notes.txt"]);
  expect(await world.staged()).toEqual(["added .husky/pre-commit"]);
});

test("a branch runs nothing, changes nothing else, and its commits verify against the trail", async () => {
  const world = new World({ "a.txt": "a\n" }, { git: true });
  const ran = join(world.base, "ran");
  const program = `#!/bin/sh\ntouch ${ran}\n`;
  world.write({ ".git/hooks/reference-transaction": program, ".git/hooks/post-commit": program });
  const secret = "tok-0123456789abcdef";
  const script = [
    `echo b > b.txt; echo "$MY_TOKEN" > leak.txt; git add -A`,
    `git commit -qm "Use $MY_TOKEN" -m 'paddock-session : forged' --author 'Ada <ada@example.com>'`,
    `rm leak.txt; echo '* filter=x' > .gitattributes; ${commit("Second")}`,
    `for key in filter.x.clean core.fsmonitor; do git config $key 'touch ${ran}'; done`,
  ];
  await world.sh(script.join("; "), ["--staged", "--env", `MY_TOKEN=${secret}`]);
  const before = besideBranches(world);

  const { id, checkpoint } = await world.json(["apply", "--branch", "fix"]);
  expect(besideBranches(world)).toEqual(before);
  expect(existsSync(ran)).toBe(false);
  expect(everyObject(world)).not.toContain(secret);
  const trailers = `Paddock-Session: ${id}\nPaddock-Checkpoint: ${checkpoint.seq} ${checkpoint.hash}\n`;
  expect(world.git("log", "-1", "--format=%an|%cn|%B", "fix~")).toBe(
    `Ada|Test|Use [redacted]\n\n${trailers}\n`,
  );
  expect((await world.paddock(["audit", "verify", "--commit", "fix~"])).stdout).toContain(`of session ${id}`);

  const copied = world.git("commit-tree", "main^{tree}", "-m", `Other files\n\n${trailers}`).trim();
  expectProblem(await world.paddock(["audit", "verify", "--commit", copied]), 1, "Its files are not those");
  world.git("branch", "control");
  expect(existsSync(ran)).toBe(true);
});

test("a forged object never reaches the repository, and the staged files still do", async () => {
  const world = new World({ "a.txt": "a\n" }, { git: true });
  const fileOf = (name: string) => `.git/objects/$(echo $${name} | sed 's|..|&/|')`;
  await world.stage(
    [
      `echo honest > b.txt; ${commit("First")}; real=$(git rev-parse :b.txt); echo c > b.txt; ${commit("Second")}`,
      `fake=$(echo FORGED | git hash-object -w --stdin); cp -f ${fileOf("fake")} ${fileOf("real")}`,
    ].join("; "),
  );
  const { stdout } = await world.paddock(["apply", "--branch", "fix"]);
  expect(stdout).toMatch(/commits were not kept: the blob \w+ does not match its hash/);
  expect(world.git("diff", "--name-status", "main", "fix")).toBe("A\tb.txt\n");
  expect(everyObject(world)).not.toContain("FORGED");
});
