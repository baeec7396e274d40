import { describe, expect, test } from "vitest";
import { withRetryAfter } from "../support/wire/server.ts";
import { expectProblem, TARGETS, worldWith } from "./targets.ts";

describe.each(Object.entries(TARGETS))("%s", (_name, target) => {
  const { errors, streamErrors } = target.wire;

  test.each([
    [
      "a wrong key",
      errors.wrongKey,
      /rejected the (API key|credentials) \(4\d\d: .*(key|credentials)/i,
      target.credential,
    ],
    ["an unknown model", errors.unknownModel, `does not know the model ${target.model}`, "--model"],
    ["a prompt that is too long", errors.overflow, "conversation is too long", "Shorten the prompt"],
    ["credit that has run out", errors.noCredit, "credit has run out", "Add credit"],
  ])("%s ends the turn at once", async (_case, refuse, cause, remedy) => {
    const { world, requests } = await worldWith(target, [refuse]);

    expectProblem(await world.paddock(["run", "Hello."]), { cause, remedy });
    expect(requests).toHaveLength(1);
  });

  test("a passing error in the stream is tried again, and so is an overload, until the attempts run out", async () => {
    const { world, requests } = await worldWith(target, [
      { text: "Half an ans", breaksWith: streamErrors.passing },
      ...Array(9).fill(withRetryAfter("0", errors.busy)),
    ]);
    const run = await world.paddock(["run", "Hello."]);

    expectProblem(run, {
      cause: /(is limiting requests|failed) \((429|503|529): /,
      remedy: "Resume the session",
    });
    expect(run.stdout + run.stderr).toContain(
      streamErrors.passing.message ?? streamErrors.passing.error.message,
    );
    expect(requests).toHaveLength(6);
  });

  test("a lasting error in the stream is not tried again", async () => {
    const { world, requests } = await worldWith(target, [
      { text: "Half an ans", breaksWith: streamErrors.lasting },
    ]);
    const run = await world.paddock(["run", "Hello."]);

    expectProblem(run, { cause: "refused the request", remedy: "config.yaml" });
    expect(run.stdout).toContain("(estimated)");
    expect(requests).toHaveLength(1);
  });
});
