import { expect, test } from "vitest";
import { searchTrail } from "../../src/app/audit/search.ts";
import { endTime, startTime } from "../../src/cli/time-flag.ts";
import { expectProblem } from "../support/expectations.ts";
import { World } from "../support/world.ts";
import { openApp } from "./support.ts";

test("each filter narrows the trail, across pages", async () => {
  const world = new World();
  const { app, newTrail } = await openApp(world);
  const trail = newTrail();
  trail.add({ kind: "secret_set", name: "first" });
  trail.add({ kind: "tool_call", project: "/elsewhere", session: "gone", name: "far", verdict: "deny" });
  for (let index = 0; index < 1200; index++) {
    const verdict = index % 500 === 0 ? "deny" : "allow";
    trail.add({
      kind: "tool_call",
      project: world.project,
      name: String(index),
      target: `Café ${index}.`,
      verdict,
    });
  }
  await trail.close();
  const names = async (options) => {
    const found = [];
    for await (const page of await searchTrail(app, options)) found.push(...page.map(({ name }) => name));
    return found;
  };

  expect(await names({})).toHaveLength(1201);
  expect(await names({ verdict: "deny" })).toEqual(["0", "500", "1000"]);
  expect(await names({ verdict: "deny", limit: 2 })).toEqual(["500", "1000"]);
  expect(await names({ verdict: "deny", all: true, limit: 9 })).toEqual(["far", "0", "500", "1000"]);
  expect(await names({ project: "/elsewhere" })).toEqual(["first", "far"]);
  await expect(names({ project: "/no/such" })).rejects.toThrow("no folder /no/such");
  await expect(names({ kinds: ["tool_cal"] })).rejects.toMatchObject({ remedy: 'Did you mean "tool_call"?' });
  expect(await names({ session: "gone" })).toEqual(["far"]);
  expect(await names({ text: "CAFÉ 77." })).toEqual(["77"]);
  expect(await names({ kinds: ["secret_set"], since: startTime("1h") })).toEqual(["first"]);
  expect([await names({ until: endTime("1h") }), await names({ since: startTime("9999-01-01") })]).toEqual([
    [],
    [],
  ]);
});

test("show prints a safe table, and names a bad flag", async () => {
  const world = new World({}, { policy: { tools: { deny: ["shell"] } } });
  await world.sh("echo \x1b[2J");
  const { stdout } = await world.paddock([
    "audit",
    "show",
    "--denied",
    "--kind",
    "result,tool_call",
    "--grep",
    "ECHO",
  ]);
  expect(stdout).toMatch(
    /^# +KIND +RESULT +TIME +SESSION +WHAT\n2 +tool_call +deny .* shell sh -c 'echo \\x1b\[2J'.*\n$/,
  );
  expect(stdout).toContain("policy.yaml:1\n");
  expectProblem(await world.paddock(["audit", "export", "out"]), 2, "audit export > out");
  expectProblem(await world.paddock(["audit", "show", "--since", "2026-02-30"]), 2, "Give a time");
  expectProblem(await world.paddock(["audit", "show", "--session", "nosuch"]), 2, "no session");
});

test("a time is local unless it has a zone, and --until takes in the whole of a day", () => {
  expect(startTime("2026-03-01T14:30+02:00")).toBe("2026-03-01T12:30:00.000Z");
  expect(startTime("2026-03-01 14:30")).toBe(new Date(2026, 2, 1, 14, 30).toISOString());
  expect(endTime("2026-03-01")).toBe(new Date(2026, 2, 2).toISOString());
});
