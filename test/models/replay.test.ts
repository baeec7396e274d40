import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FAKE_KEY, World, writeFiles } from "../support/world.ts";
import { expectProblem, TARGETS, worldWith } from "./targets.ts";

test("a recorded run is played back with no provider, and its tools run again", async () => {
  const call = { name: "write_file", input: { path: "fruit.txt", content: "plüm\n" } };
  const { world } = await worldWith(TARGETS.anthropic, [
    { reasoning: "Hm.", text: `Not with ${FAKE_KEY}.`, call },
    { text: "Written." },
  ]);
  const file = join(world.base, "run.json");
  await world.run(["--record", file, "Write it."]);

  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual({
    version: 1,
    replies: [{ text: "Not with [redacted].", tool_calls: [call] }, { text: "Written." }],
  });
  const other = new World();
  const { result } = await other.run(["--model", `replay:${file}`, "--apply", "Write it."]);
  expect(result).toMatchObject({ status: "completed", text: "Written.", usage: { cost_usd: 0 } });
  expect(other.read("fruit.txt")).toBe("plüm\n");
});

async function replay(recording) {
  const world = new World();
  writeFiles(world.base, { "run.yaml": recording });
  return { world, run: await world.paddock(["run", "--model", "replay:../run.yaml", "Hello."]) };
}

test("a recording that runs out fails, and keeps what was staged", async () => {
  const { world, run } = await replay(
    "replies:\n  - tool_calls: [{ name: write_file, input: { path: a.txt, content: a } }]\n",
  );

  expectProblem(run, { cause: "ran out after 1 answer", remedy: "record it again" });
  expect(await world.staged()).toEqual(["added a.txt"]);
});

test("a recording with a misspelt key is a bad file", async () => {
  const { run } = await replay("replies:\n  - txet: Hello.\n");

  expect(run.code).toBe(2);
  expect(run.stderr).toMatch(/run\.yaml:2.*txet/);
});
