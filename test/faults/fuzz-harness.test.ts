import { expect, test } from "vitest";
import { fuzzerOf } from "./fuzz/harness.ts";

const fuzz = fuzzerOf("broken.ts");

test("a sound parser passes, on the same inputs each time", async () => {
  const tally = await fuzz("sound");
  expect(tally.accepted).toBeGreaterThan(50);
  expect(await fuzz("sound")).toEqual(tally);
});

test.for([
  ["careless", /at mutation \d+ of seed .*was/],
  ["forgetful", /deep-equal/],
  ["quadratic", /at shape 0 .*\nIt passed the cap on time/, { allSeconds: 1, caseSeconds: 0.5 }],
  ["greedy", /at shape 0 .*\nIt passed the cap on memory/, { heapMb: 64 }],
  ["stuck", /at sample 0 .*\nIt waits for something/],
])("a %s parser fails, and its input is named", async ([name, report, caps]) => {
  await expect(fuzz(name, caps)).rejects.toThrow(report);
});
