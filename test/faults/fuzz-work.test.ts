import { expect, test } from "vitest";
import { fuzzerOf } from "./fuzz/harness.ts";

const fuzz = fuzzerOf("work.ts");

test.for([
  ["shell", "no text hides a denied command before it, nor gains by being quoted for bash"],
  ["shellRule", "a rule that allows a command also denies it"],
  ["patch", "git makes the new file of it"],
  ["edit", "only the match changes, and a vast result is refused before it is built"],
  ["merge", "no added line is lost"],
  ["commit", "it is unreadable, or is the same when written back"],
  ["tree", "it is unreadable, or has plain names and is the same when written back"],
  ["gitignore", "any line can be matched, and none reaches into the next"],
  ["answer", "each candidate for its JSON is a part of it"],
  ["auditTarget", "no text unmasks a token before it"],
  ["markdown", "it is shown alike however it is cut"],
])("%s: %s", async ([target]) => {
  expect((await fuzz(target)).accepted).toBeGreaterThan(0);
});
