import { expect, test } from "vitest";
import { billingScript } from "../support/billing-model.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { eventually } from "../support/server.ts";
import { teamServer } from "../support/team.ts";
import { FAKE_KEY } from "../support/world.ts";

test("two laptops with no provider key share one person's cap, and another person is not held up", async () => {
  const cap = 0.05;
  const billing = billingScript();
  const { server, model, keyFor, laptop } = await teamServer(billing.script);
  const keys = [await keyFor("alice", { daily_cost_usd: cap }), await keyFor("alice")];
  const ends = await Promise.all(keys.map((key) => laptop(key).run()));

  expect(ends.map(({ code, result }) => [code, result.status])).toEqual(Array(2).fill([4, "limit"]));
  for (const { result } of ends)
    expect(result.error.message).toMatch(/says: .*daily_cost_usd of 0.05 .*the cap of alice/);
  const billed = billing.billed();
  expect(billed).toBeLessThanOrEqual(cap);
  expect(billed).toBeGreaterThan(cap / 2);
  const byPerson = async () => (await server.ok("GET", "/api/usage?by=person")).data;
  await eventually(byPerson, [
    expect.objectContaining({ person: "alice", cost_usd: expect.closeTo(billed, 8) }),
  ]);
  expect(new Set(model.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Bearer ${FAKE_KEY}`]),
  );

  const bobs = await keyFor("bob", { daily_cost_usd: 1 });
  billing.script.splice(model.requests.length, 2, runs("env; cat /proc/*/environ /proc/*/cmdline"), DONE);
  const run = await laptop(bobs).run();
  expect(run.result.status).toBe("completed");
  // The laptop would mask its key, so the variable's name must be absent too.
  expect(model.toolOutputs()[0]).toContain("PATH=");
  for (const secret of [bobs, "TEAM_KEY", FAKE_KEY])
    expect(model.everything() + run.stdout).not.toContain(secret);
});
