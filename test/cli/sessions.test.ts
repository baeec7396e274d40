import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStoreOf } from "../../src/store/store.ts";
import { expectProblem } from "../support/expectations.ts";
import { markedSleep } from "../support/processes.ts";
import { runs, says } from "../support/scripted-model.ts";
import { parseLines, World, writeFiles } from "../support/world.ts";

test("export gives exactly the events that the run printed, and show replays them", async () => {
  const world = new World();
  const turn = await world.turn([runs("echo a > a.txt"), says("Made it.")]);
  const { id } = turn.result;
  expect(parseLines((await world.paddock(["sessions", "export", id])).stdout)).toEqual(turn.events);
  expect(turn.events.map(({ seq }) => seq)).toEqual(turn.events.map((_, index) => index + 1));

  await world.paddock(["apply"]);
  const { stdout } = await world.paddock(["sessions", "show", id]);
  expect(stdout).toMatch(
    /> Do the task\.[\s\S]*✓ shell echo a > a\.txt[\s\S]*Made it\.[\s\S]*Completed[\s\S]*Applied: a\.txt/,
  );
});

test("list shows this project's sessions, newest first, and others with --all", async () => {
  const world = new World();
  writeFiles(world.base, { "other/a": "" });
  await world.sh("true", [], { cwd: join(world.base, "other") });
  await world.turn([runs("touch a"), says("Done.")]);
  await world.paddock(["exec", "--", "echo", "a b"]);

  expect(await world.json(["sessions", "list"])).toMatchObject([
    { kind: "command", title: "echo 'a b'" },
    {
      kind: "agent",
      title: "Do the task.",
      status: "completed",
      staged_files: 1,
      usage: { input_tokens: 200 },
    },
  ]);
  expect(await world.json(["sessions", "list", "--all"])).toHaveLength(3);
  expect((await world.paddock(["sessions", "list"])).stdout).toMatch(
    /completed +1 file +\$0\.0004 .* Do the task\./,
  );

  // The list is how its user finds what to discard.
  const stateFile = readdirSync(world.home, { recursive: true, encoding: "utf8" }).find((path) =>
    path.endsWith("/stage.json"),
  );
  writeFiles(world.home, { [stateFile]: "{" });
  expect(await world.json(["sessions", "list"])).toMatchObject([{ staged_files: 0 }, { staged_files: null }]);
});

test("the commands that follow a turn repeat its --trust, and so take a file that it reveals", async () => {
  const world = new World({ ".paddock/policy.yaml": "files: { reveal: [.env] }" });
  await world.useModel([runs("echo A=1 > .env"), says("Done.")]);
  const { hash } = await world.json(["trust"]);
  const { stdout } = await world.paddock(["run", "--trust", hash, "Go."]);
  expect(stdout).toMatch(new RegExp(`paddock run --resume \\w+ --trust ${hash}`));
  const follow = (printed, verb) =>
    world.paddock(new RegExp(`paddock (${verb}( \\S+)+)`).exec(printed)[1].split(" "));
  const diff = await follow(stdout, "diff");
  const applied = await follow(diff.stdout, "apply");
  expect(world.read(".env")).toBe("A=1\n");
  expect(applied.stdout).toMatch(new RegExp(`paddock undo \\w+ --trust ${hash}`));
});

test("kill stops one session from another process, and keeps its work", async () => {
  const world = new World();
  const [doomed, bystander] = [markedSleep(), markedSleep()];
  await world.useModel([runs(`touch a; ${doomed.command}`)]);
  const run = world.run();
  await doomed.started();
  const [{ id }] = await world.json(["sessions", "list"]);
  world.start(["exec", "--", "sleep", bystander.seconds]);
  await bystander.started();

  expect(await world.json(["sessions", "kill", id])).toEqual({ id, status: "cancelled", stopped: true });
  expect(await run).toMatchObject({ code: 130, result: { status: "cancelled" } });
  expect([doomed.running(), bystander.running()]).toEqual([0, 1]);
  expect(await world.staged()).toEqual(["added a"]);
  expect((await world.json(["sessions", "kill", id])).stopped).toBe(false);
  expectProblem(await world.paddock(["sessions", "kill"]), 2, "missing required argument");
});

test("several processes can create the store at once", async () => {
  const world = new World();
  const all = await Promise.all(Array.from({ length: 8 }, () => world.sh("true")));
  expect(all.map(({ code, stderr }) => [code, stderr])).toEqual(Array(8).fill([0, ""]));
  expect(await world.json(["sessions", "list"])).toHaveLength(8);
});

test("a store from a newer version, or a damaged one, is refused with its remedy", async () => {
  const world = new World();
  const store = await openStoreOf(world);
  await store.insertInto("migrations").values({ version: 999 }).execute();
  await store.destroy();
  expectProblem(await world.paddock(["sessions", "list"]), 1, "newer version", "Upgrade");

  const other = new World();
  writeFiles(other.home, { "paddock.db": "not a database ".repeat(500) });
  expectProblem(await other.paddock(["sessions", "list"]), 1, "store is damaged");
});

test("discard does not guess between a finished session and a running one", async () => {
  const world = new World();
  const sleeper = markedSleep();
  await world.stage("touch precious");
  world.start(["exec", "--staged", "--", "sleep", sleeper.seconds]);
  await sleeper.started();
  expectProblem(await world.paddock(["discard"]), 2, "Several sessions");

  // Neither stopping nor discarding needs a valid config or policy.
  const [running, finished] = await world.json(["sessions", "list"]);
  writeFiles(world.home, { "config.yaml": "modle: x", "policy.yaml": "filez: x" });
  expect((await world.json(["sessions", "kill", running.id])).stopped).toBe(true);
  expect(await world.json(["discard"])).toMatchObject({ id: finished.id, discarded: ["precious"] });
});

test("with --json, show is one value and an error is one too", async () => {
  const world = new World();
  const turn = await world.turn([says("Done.")]);
  expect(await world.json(["sessions", "show", turn.result.id])).toMatchObject({
    status: "completed",
    events: turn.events,
  });
  expect((await world.json(["diff", "nope"])).error.message).toBe('There is no session "nope".');
  expect(await world.paddock(["diff", "--", "--json"])).toMatchObject({ code: 2, stdout: "" });
});
