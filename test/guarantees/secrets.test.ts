import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { Secret } from "../../src/base/secret.ts";
import { expectProblem } from "../support/expectations.ts";
import { call, calls, DONE, says } from "../support/scripted-model.ts";
import { FAKE_KEY, World } from "../support/world.ts";

function storedBytes(world) {
  const files = readdirSync(world.home).filter((name) => name.startsWith("paddock.db"));
  return files.map((name) => readFileSync(join(world.home, name), "latin1")).join("");
}

test("a Secret cannot be printed, inspected or serialised", () => {
  const secret = new Secret("hunter2-hunter2");
  expect(
    `${secret} ${inspect({ secret }, { showHidden: true })} ${JSON.stringify({ secret })}`,
  ).not.toContain("hunter2");
  expect(secret.reveal()).toBe("hunter2-hunter2");
});

test("a provider's key reaches no log, terminal, recording or later request, even in pieces", async () => {
  const world = new World({
    "leak.txt": `${FAKE_KEY} ${Buffer.from(FAKE_KEY).toString("base64")} sk-only-looks-like-one`,
  });
  const model = await world.useModel([
    calls(call("read_file", { path: "leak.txt" })),
    says(`It is ${FAKE_KEY}, or sk-`),
  ]);
  const run = await world.paddock(["run", "--record", "../recording.json", `Is ${FAKE_KEY} there?`]);

  expect(run.stdout).toContain("It is [redacted], or sk-\n");
  expect(model.toolOutputs()[0]).toMatch(/^1\t\[redacted\] \[redacted\]=* sk-only-looks-like-one$/);
  expect(model.requests[0].headers.authorization).toBe(`Bearer ${FAKE_KEY}`);
  for (const sink of [run.stdout, storedBytes(world), world.read("../recording.json"), model.everything()]) {
    expect(sink).toContain("[redacted]");
    expect(sink).not.toContain(FAKE_KEY);
  }
});

test("state is readable by its owner only", async () => {
  const world = new World();
  await world.stage("echo a > a.txt");
  expect(statSync(world.home).mode & 0o077).toBe(0);
  expect(statSync(join(world.home, "paddock.db")).mode & 0o077).toBe(0);
});

test("with transcripts off no conversation text is kept, and the changes still are", async () => {
  const world = new World({ "a.txt": "file-words" });
  world.configure({ transcripts: false });
  await world.useModel([
    calls(call("shell", { command: "cat a.txt; touch b # command-words" })),
    says("answer-words"),
    DONE,
  ]);
  const run = await world.run(["prompt-words"]);

  expect(run.result.text).toBe("answer-words");
  expect(storedBytes(world)).toContain("tool_result");
  expect(storedBytes(world)).not.toContain("-words");
  expect(await world.staged()).toEqual(["added b"]);
  expectProblem(await world.run(["--resume", run.result.id, "More."]), 2, "transcripts off");
});
