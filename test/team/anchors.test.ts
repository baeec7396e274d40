import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { loopbackServer } from "../support/loopback.ts";
import { hangs } from "../support/scripted-model.ts";
import { signingInstallation, teamServer } from "../support/team.ts";

test("a server takes only signed checkpoints that continue a person's own trail", async () => {
  const { server, keyFor } = await teamServer([]);
  const [alice, bob] = [await keyFor("alice"), await keyFor("bob")];
  const [own, other] = [signingInstallation(), signingInstallation()];
  const send = async (body, key = alice) =>
    (await server.request("POST", "/gateway/checkpoints", { key, body })).status;
  const copies = (key, after = 0) =>
    server.ok("GET", `/gateway/checkpoints?installation=0123456789abcdef&after=${after}`, undefined, { key });
  const [first, second, third] = [3, 6, 9].map((seq) => own.checkpoint(seq));

  expect(await send(own.delivery(first, second))).toBe(200);
  expect([await send(own.delivery(first)), await send(own.delivery(first, second, third))]).toEqual([
    200, 200,
  ]);
  const unsound = [[other.checkpoint(12)], [third.replace('"seq":9', '"seq":12')], [third, first], ["{}"]];
  for (const lines of unsound) expect(await send(own.delivery(...lines))).toBe(400);
  const conflicting = {
    "a fork": own.delivery(own.checkpoint(9, "b".repeat(64))),
    "a step back": own.delivery(second, own.checkpoint(7)),
    "a cut that has grown again": own.delivery(second, own.checkpoint(12)),
    "another key": other.delivery(other.checkpoint(12)),
  };
  for (const [what, body] of Object.entries(conflicting)) expect(await send(body), what).toBe(409);

  expect(await copies(bob)).toEqual({ key: null, checkpoints: [], next: null });
  const many = Array.from({ length: LIMITS.anchorPageCheckpoints + 1 }, (_, index) =>
    other.checkpoint(index + 1),
  );
  expect([
    await send(other.delivery(...many.slice(0, -1)), bob),
    await send(other.delivery(...many.slice(-2)), bob),
  ]).toEqual([200, 200]);
  expect(await copies(bob, (await copies(bob)).next)).toMatchObject({
    checkpoints: many.slice(-1),
    next: null,
  });
  expect((await copies(alice)).checkpoints).toEqual([first, second, third]);

  const { data } = await server.ok("GET", "/api/anchors");
  expect(data).toMatchObject([
    {
      person: "alice",
      status: "conflict",
      checkpoints: 3,
      conflict: { line: conflicting["a fork"].checkpoints[0] },
    },
    { person: "bob", status: "active" },
  ]);
  expect((await server.ok("GET", "/api/audit?kind=anchor_conflict")).data).toHaveLength(1);
  await server.ok("POST", `/api/anchors/${data[0].id}/retire`);
  expect(await send(conflicting["another key"])).toBe(200);
  expect((await server.request("GET", `/api/anchors/${data[0].id}/export`)).text).toBe(
    `${first}\n${second}\n${third}\n`,
  );
});

test("a laptop that was offline catches up, and a trail that is put back fails against the server", async () => {
  const { server, world, keyFor, laptop } = await teamServer([]);
  const user = laptop(
    await keyFor("alice"),
    {},
    { policy: { audit: { required: true, anchor: "provider:team" } } },
  );
  const online = user.config.providers;
  const silent = await loopbackServer(hangs);
  user.configure({ providers: { team: { ...online.team, base_url: silent.origin } } });
  expect(await user.sh("true")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("not yet anchored"),
  });
  const asked = silent.requests.length;
  expect([await user.sh("true"), silent.requests.length]).toMatchObject([{ code: 0, stderr: "" }, asked]);

  const saved = join(user.base, "saved");
  user.configure({ providers: online });
  user.setPolicy({ audit: { required: true, anchor: `${server.url}/` } });
  cpSync(user.home, saved, { recursive: true });
  // A command's attempt is bounded in time, so on a slow machine it may take another.
  const isAnchored = async () => {
    rmSync(join(user.home, "team"), { recursive: true, force: true });
    await user.sh("true");
    return (await server.ok("GET", "/api/anchors")).data[0]?.checkpoints >= 3;
  };
  while (!(await isAnchored()));
  const [anchor] = await world.json(["audit", "anchors", "list"]);
  expect(await user.json(["audit", "verify"])).toMatchObject({
    ok: true,
    checkpoints: anchor.checkpoints,
    warnings: [],
  });

  const { public_key } = await world.json(["audit", "anchors", "export", anchor.id, "evidence"]);
  writeFileSync(world.path("trail.jsonl"), (await user.paddock(["audit", "export"])).stdout);
  const checked = await world.json([
    "audit",
    "verify",
    "trail.jsonl",
    "--public-key",
    public_key,
    "--anchor",
    "evidence",
  ]);
  expect(checked).toMatchObject({ ok: true, anchored_checkpoints: anchor.checkpoints });

  if (user.env.PADDOCK_DATABASE_URL) return;
  rmSync(user.home, { recursive: true });
  cpSync(saved, user.home, { recursive: true });
  expect((await user.json(["audit", "verify"])).problem.message).toContain(`${server.url} anchors entry`);
  expect((await user.sh("true")).code).toBe(0);
  expect((await user.paddock(["audit", "anchors", "send"])).stderr).toContain(
    "does not continue the server's copy",
  );

  user.setPolicy({ audit: { required: true, anchor: silent.origin } });
  expect(await user.sh("true")).toMatchObject({
    code: 125,
    stderr: expect.stringContaining("none of the Paddock servers"),
  });
  expect(silent.requests.length).toBe(asked);
});
