import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { removeTree } from "../../src/base/state-files.ts";
import { commit, commitsOf, everyObject } from "../support/branches.ts";
import { expectProblem } from "../support/expectations.ts";
import { markedSleep } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { numberedLines } from "../support/snapshot.ts";
import { Shell, serveShell } from "../support/warm.ts";
import { each, runWorkflow } from "../support/workflows.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const add = (name: string) => `echo ${name} > ${name}.txt; ${commit(`Add ${name}`)}`;
const edit = (line: number, text = "agent") => `sed -i '${line}s/.*/${text}/' a.txt`;
const branch = (world: World, name = "fix", ...flags: string[]) =>
  world.paddock(["apply", "--branch", name, ...flags]);

function repository(files = {}, staging: string | undefined = undefined) {
  return new World({ "a.txt": numberedLines(30), ...files }, { git: true, staging });
}

describe.each(["overlay", "copy"])("on %s staging", (staging) => {
  test("commits last over turns, through amend, reset, rebase, merge, packing and the user's own commit", async () => {
    const world = repository({}, staging);
    const first = await world.turn([runs(`${add("one")}; ${add("typo")}; ${add("dropped")}`), DONE]);
    const resume = ["--resume", first.result.id];
    const second = [
      "git log --format=%s; git status --short",
      "git reset -q --hard HEAD~; git mv typo.txt two.txt; git commit -q --amend -m 'Add two'",
      `git checkout -qb side HEAD~; ${add("side")}; ${edit(2, "side")}; ${commit("Edit on the side")}`,
      `git rebase -q main; git checkout -q main; ${edit(20)}; ${commit("Edit")}`,
      "git merge -q -m Merge side; git gc -q --prune=now",
    ];
    const { outputs } = await world.turn([runs(second.join("; ")), DONE], resume);
    expect(outputs.at(-1)).toContain("Add dropped\nAdd typo\nAdd one\nStart\n");
    world.write({ "mine.txt": "mine\n" });
    world.git("add", "mine.txt");
    world.git("commit", "-qm", "Mine");
    await world.turn([runs(`${add("three")}; chmod +x one.txt; ln -s one.txt link`), DONE], resume);

    expect((await branch(world)).stdout).toContain("Made the branch fix");
    expect(commitsOf(world, "fix")).toEqual([
      "Add one: A one.txt",
      "Add two: A two.txt",
      "Edit: M a.txt",
      "Add side: A side.txt",
      "Merge: M a.txt",
      "Add three: A three.txt",
      "Add the changes that were left uncommitted: A link, M one.txt",
    ]);
    expect(world.git("show", "fix:a.txt")).toBe(numberedLines(30, { 2: "side", 20: "agent" }));
    expect(world.git("ls-tree", "--format=%(objectmode)", "fix", "link", "one.txt")).toBe("120000\n100755\n");
    expect(world.git("merge-base", "main", "fix")).toBe(world.git("rev-parse", "main"));
    expect(world.git("fsck", "--strict")).toBe("");
  });
});

test("a name that is bad or taken keeps the work; asking twice makes one branch; undo stages it again", async () => {
  const world = repository();
  world.git("branch", "team/a");
  world.git("pack-refs", "--all");
  const { stderr } = await world.stage(add("one"));
  expect(stderr).toMatch(/The agent made 1 commit, which only a branch keeps:\n.*--branch NAME/);
  expectProblem(await world.paddock(["apply", "--branch=-f"]), 2, "starts with -");
  expectProblem(await branch(world, "main"), 1, "The branch main already exists", "still staged");
  expectProblem(await branch(world, "team"), 1, "beside the branch team/a");
  mkdirSync(join(world.base, "outside"));
  symlinkSync(join(world.base, "outside"), world.path(".git/refs/heads/linked"));
  expectProblem(await branch(world, "linked/x"), 1, "beside the branch linked");
  expect(readdirSync(join(world.base, "outside"))).toEqual([]);

  const made = await world.json(["apply", "--branch", "team/b"]);
  expect(await world.json(["apply", made.id, "--branch", "team/b"])).toEqual({ ...made, created: false });
  expect((await world.paddock(["undo"])).stdout).toContain("git branch -D team/b");
  world.git("branch", "-D", "team/b");
  expect(await world.json(["apply", "--branch", "team/b"])).toEqual({ ...made, created: false });
  expect(commitsOf(world, "team/b")).toEqual(["Add one: A one.txt"]);

  const exported = await world.paddock(["audit", "export", "--session", made.id]);
  expect(exported.stdout).toMatch(/branch_requested.*branch_failed.*commit_prepared.*branch_made.*branched/s);
  const verified = await world.paddock(["audit", "verify", "-", "--commit", "team/b", "--json"], {
    stdin: exported.stdout,
  });
  expect(JSON.parse(verified.stdout).commit).toMatchObject({
    ok: true,
    commit: made.commit,
    session: made.id,
  });
});

test("a branch that is asked for again obeys the rules of today", async () => {
  const world = repository();
  await world.stage(`${add("private")}; rm private.txt; ${add("one")}`);
  await branch(world);
  await world.paddock(["undo"]);
  world.setPolicy({ files: { deny: ["private.txt"] } });
  expectProblem(await branch(world), 1, "have changed since", "Delete that branch");
  world.git("branch", "-D", "fix");
  await branch(world);
  expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt"]);
});

test("hunks that are turned down are in no commit, and a known secret stops a branch", async () => {
  const world = repository();
  await world.useModel([]);
  const leak = `echo ${FAKE_KEY} > z.txt`;
  await world.stage(
    `${add("one")}; ${edit(2)}; ${edit(20, "REJECTED")}; cp a.txt b.txt; ${commit("Edit")}; rm b.txt; ${leak}`,
  );
  expectProblem(await branch(world), 3, "A secret that Paddock knows", "z.txt");
  expect((await branch(world, "fix", "--hunks", "1,3")).stdout).toContain("Still staged: 3 hunks");
  expect(commitsOf(world, "fix")).toEqual([
    "Add one: A one.txt",
    "Add the changes that were left uncommitted: M a.txt",
  ]);
  expect(everyObject(world)).not.toContain("REJECTED");
});

test("work that builds on uncommitted files waits until they are committed", async () => {
  const world = repository();
  world.write({ "a.txt": numberedLines(30, { 2: "user" }), "draft.txt": "draft\n" });
  await world.stage(`${edit(2)}; mv draft.txt final.txt; ${commit("Edit")}`);
  expectProblem(await branch(world), 1, "a.txt (the changes overlap", "draft.txt (it is not committed)");
  world.git("add", "-A");
  world.git("commit", "-qm", "Mine");
  await branch(world);
  expect(commitsOf(world, "fix")).toEqual([
    "Edit: M a.txt, A final.txt",
    "Add the changes that were left uncommitted: D draft.txt",
  ]);
});

test("a branch starts from the commit that the agent worked on, unless the user has dropped that", async () => {
  const world = repository({ "oops.txt": "oops\n" });
  await world.stage(add("one"));
  world.git("checkout", "-qb", "other");
  world.git("commit", "-q", "--allow-empty", "-m", "Unrelated");
  await branch(world);
  expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt"]);

  await world.paddock(["undo"]);
  world.git("checkout", "-q", "main");
  world.git("branch", "-D", "other", "fix");
  world.git("rm", "-q", "oops.txt");
  world.git("commit", "-q", "--amend", "-m", "Start again");
  await branch(world);
  expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt"]);
});

test("line endings are stored as git would store them, and a file with a filter is refused", async () => {
  const attributes = "*.md text\n*.bat eol=crlf\n*.raw -text\n*.psd filter=lfs\n";
  const world = repository({ ".gitattributes": attributes, "old.txt": "a\r\n", "run.bat": "a\r\n" });
  world.git("config", "core.autocrlf", "true");
  const names = "a.md a.raw new.txt old.txt run.bat";
  await world.stage(
    `for f in ${names}; do printf 'b\\r\\n' >> $f; done; printf 'a\\rb\\r\\n' > lone.txt; ${commit("Edit")}; echo x > z.psd`,
  );
  expectProblem(await branch(world), 2, "z.psd (filter=lfs)");
  await branch(world, "fix", "--hunks", "1-6");
  expect(commitsOf(world, "fix")).toHaveLength(1);
  await world.paddock(["undo"]);
  await world.paddock(["apply", "--hunks", "1-6"]);
  world.git("add", "-A");
  expect(world.git("write-tree")).toBe(world.git("rev-parse", "fix^{tree}"));
});

test("the commits of a killed turn are collected, and a backup carries them", async () => {
  const world = repository();
  const sleeper = markedSleep();
  const killed = world.start([
    "exec",
    "--staged",
    "--",
    "sh",
    "-c",
    `${add("one")}; sleep ${sleeper.seconds}`,
  ]);
  await sleeper.started();
  killed.child.kill("SIGKILL");
  await killed.finished;
  await sleeper.ended();
  expect(await world.staged()).toEqual(["added one.txt"]);

  const file = join(world.base, "backup.tar.gz");
  expect((await world.paddock(["backup", file])).code).toBe(0);
  removeTree(join(world.home, "projects"));
  expect((await world.paddock(["restore", file, "--replace"])).code).toBe(0);
  await branch(world);
  expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt"]);
});

test("commits are kept from a warm sandbox", async () => {
  const { server, world } = await serveShell({ files: { "a.txt": "a\n" }, git: true });
  const shell = new Shell(server);
  await shell.run(add("one"));
  expect((await shell.run(`${add("two")}; git commit -q --amend -m Amended`)).age).toBe(2);
  await world.paddock(["apply", shell.id, "--branch", "fix"]);
  expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt", "Amended: A two.txt"]);
});

test("commits are kept from a workflow's steps", async () => {
  const world = repository();
  await runWorkflow(world, each({ one: { run: add("one") }, two: { run: add("two") } }));
  await branch(world);
  expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt", "Add two: A two.txt"]);
});

describe("other repositories", () => {
  test("a linked worktree of a shallow clone", async () => {
    const world = repository({}, "overlay");
    world.git("commit", "-q", "--allow-empty", "-m", "Second");
    const [clone, linked] = [join(world.base, "clone"), join(world.base, "linked")];
    world.git("clone", "-q", "--depth=1", `file://${world.project}`, clone);
    world.git("-C", clone, "worktree", "add", "-qb", "work", linked);
    world.project = linked;
    await world.stage(`${add("one")}; ${add("two")}`);
    expect(world.git("log", "--format=%s")).toBe("Second\n");
    await branch(world);
    expect(commitsOf(world, "fix")).toEqual(["Add one: A one.txt", "Add two: A two.txt"]);
  });

  test("a plain folder is refused, and then a SHA-256 repository with no commit gets its first", async () => {
    const world = new World({ "mine.txt": "mine\n" });
    await world.stage("echo x > x.txt");
    expectProblem(await branch(world), 2, "not the top folder of a git repository");
    await world.paddock(["discard"]);
    world.git("init", "-q", "-b", "main", "--object-format=sha256");
    await world.stage(`mkdir d; ${add("d/one")}`);
    await branch(world);
    expect(world.git("log", "--format=%s", "--name-only", "fix")).toBe("Add d/one\n\nd/one.txt\n");
    expect(world.git("status", "--short")).toBe("?? mine.txt\n");
  });
});
