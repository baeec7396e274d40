import { renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verifyTrail } from "../../src/app/audit/verify.ts";
import { Anchored } from "../../src/audit/verify/anchored.ts";
import { readPublicKey } from "../../src/audit/verify/public-key.ts";
import { PrunedMeanwhile, verifyStore } from "../../src/audit/verify/store.ts";
import { Walk } from "../../src/audit/verify/walk.ts";
import { auditFile, openApp, rechained, replaceTrail, sql, storedLines } from "../audit/support.ts";
import { DONE } from "../support/scripted-model.ts";
import { collect, serve } from "../support/server.ts";
import { World } from "../support/world.ts";

const verify = (world) => world.json(["audit", "verify"]);

test("verify accepts a session that Paddock removed, and no marker that was made without the key", async () => {
  const { server, world } = await serve([DONE, DONE]);
  const [removed, other] = [(await server.run()).session_id, (await server.run()).session_id];
  await server.ok("DELETE", `/api/sessions/${removed}`);
  expect(await verify(world)).toMatchObject({ ok: true, unsigned_entries: 0 });

  const key = auditFile(world, "private-key.pem");
  renameSync(key, `${key}.away`);
  expect((await server.request("DELETE", `/api/sessions/${other}`)).text).toContain("audit key");
  await server.ok("GET", `/api/sessions/${other}`);
  renameSync(`${key}.away`, key);
  await server.stop();

  sql(world, ["delete from events where session_id = ?", other]);
  expect((await verify(world)).problem.message).toMatch(`Session ${other}, which entry`);
  const lines = storedLines(world);
  const marker = JSON.parse(lines.find((line) => line.includes('"session_removed"')));
  for (const sig of [undefined, marker.sig]) {
    replaceTrail(world, rechained([...lines, JSON.stringify({ ...marker, session: other, sig })]));
    expect((await verify(world)).problem.message).toContain("The session_removed marker");
  }
  // A real checkpoint now follows the forgery.
  await world.sh("true");
  expect((await verify(world)).problem.message).toContain("The session_removed marker");
});

test("verify accepts a start that Paddock pruned, and none that was cut without the key", async () => {
  const world = new World();
  world.setPolicy({ audit: { anchor: join(world.base, "anchors") } });
  const prune = () => world.paddock(["prune", "--audit-older-than", "0s"]);
  const cutTo = (line) => sql(world, ["delete from audit where seq <= ?", JSON.parse(line).seq]);
  const put = "insert into audit values (?, ?) on conflict (seq) do update set line = excluded.line";
  const putBack = (lines) => sql(world, ...lines.map((line) => [put, JSON.parse(line).seq, line]));
  await world.sh("true");
  await world.sh("true");
  const whole = storedLines(world);
  cutTo(whole.find((line) => line.includes('"checkpoint"')));
  expect((await verify(world)).problem.message).toContain("No marker accounts for the entries before");
  expect((await prune()).stderr).toContain("does not verify");
  putBack(whole);

  expect((await prune()).stdout).toContain(`Removed ${whole.length} audit records`);
  await world.sh("true");
  expect(await verify(world)).toMatchObject({
    ok: true,
    pruned_entries: whole.length,
    anchored_checkpoints: 2,
  });
  const { stdout: exported } = await world.paddock(["audit", "export"]);
  const check = (stdin) =>
    world.paddock(["audit", "verify", "-", "--anchor", join(world.base, "anchors")], { stdin });
  expect((await check(exported)).stdout).toContain("Pruned from its start");
  expect((await check(exported.split("\n").toSpliced(1, 2).join("\n"))).stderr).toContain("at line 2");

  // As after a crash between the marker and the last removal.
  putBack(whole.slice(3));
  expect(await verify(world)).toMatchObject({ ok: true, pruned_entries: 3 });
  cutTo(storedLines(world).at(whole.length - 2));
  expect((await verify(world)).problem.message).toContain("No marker accounts");
});

test("a marker accounts for no more than it names, and one without a signature for nothing", async () => {
  const { world, app, newTrail } = await withTrail();
  const signal = new AbortController().signal;
  const problem = async () => (await verifyTrail(app, { signal })).problem?.message;
  const [, second] = storedLines(world).map((line) => JSON.parse(line));
  const marker = { kind: "pruned", details: { seq: 2, hash: second.hash, before: second.at } };
  await newTrail().attest(marker);
  sql(world, "delete from audit where seq <= 2");
  expect(await problem()).toBeUndefined();
  sql(world, "delete from audit where seq <= 3");
  expect(await problem()).toContain("the entries before 4, beyond the first 2.");

  // An ordinary entry, under a real checkpoint.
  const trail = newTrail();
  trail.add({ ...marker, details: { ...marker.details, seq: 3 } });
  await trail.close();
  expect(await problem()).toContain("is not signed");
});

test("a removal in the middle of a verify raises no alarm", async () => {
  const { world, app } = await withTrail();
  const [id] = sql(world, "select id from sessions order by created_at desc").flat();
  const walkWhile = async (disturb) => {
    const walk = new Walk(readPublicKey(auditFile(world, "public-key.pem")), new Anchored());
    const pages = verifyStore(app.store, app.host, walk);
    await pages.next();
    expect((await disturb()).code).toBe(0);
    await collect(pages);
  };
  await walkWhile(() => world.paddock(["prune", "--older-than", "0s"]));
  expect(storedLines(world).join()).toMatch(new RegExp(`"session_removed"[^}]*${id}`));
  const pruneHead = () => world.paddock(["prune", "--audit-older-than", "0s"]);
  await expect(walkWhile(pruneHead)).rejects.toBeInstanceOf(PrunedMeanwhile);
});

/** A trail of several pages, with a session on the last. */
async function withTrail() {
  const world = new World();
  const opened = await openApp(world);
  const trail = opened.newTrail();
  for (let index = 0; index < 600; index++) trail.add({ kind: "notice", reason: String(index) });
  await trail.close();
  await world.sh("true");
  return { world, ...opened };
}
