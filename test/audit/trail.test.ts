import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { recordAlone, recordBefore } from "../../src/app/audit/record.ts";
import { verifyTrail } from "../../src/app/audit/verify.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { Secret } from "../../src/base/secret.ts";
import { World } from "../support/world.ts";
import { auditFile, openApp, REFUSE_ENTRIES, sql, storedLines } from "./support.ts";

const REQUIRED = { value: true, source: "policy.yaml:2" };
const verified = (app) => verifyTrail(app, { signal: new AbortController().signal });
const kinds = (entries) => entries.map(({ kind }) => kind);

async function record(trail, ...names) {
  for (const kind of names) trail.add({ kind });
  await trail.batch.commit();
}

test("a long run is signed by count and by time, and a close that recorded nothing signs nothing", async () => {
  const { app, newTrail, entries } = await openApp(new World());
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const trail = newTrail();
  await record(trail, ...Array(LIMITS.checkpointEntries - 1).fill("many"));
  expect(kinds(await entries())).not.toContain("checkpoint");
  await record(trail, "many");
  await record(trail, "quiet");
  expect(kinds(await entries()).slice(-2)).toEqual(["checkpoint", "quiet"]);
  await vi.advanceTimersByTimeAsync(LIMITS.checkpointSeconds * 1000);
  expect(kinds(await entries()).slice(-2)).toEqual(["quiet", "checkpoint"]);
  await trail.close();
  await newTrail().close();
  expect(await verified(app)).toMatchObject({ ok: true, checkpoints: 2, anchored_checkpoints: 2 });
});

test.each(["abort", "fail"])(
  "an insert that ends in %s sets the refusal, and each entry is later stored once",
  async (how) => {
    const world = new World();
    const { app, newTrail, entries, warnings } = await openApp(world);
    const trail = newTrail();
    await trail.govern({ required: REQUIRED, anchors: [] }, world.project);
    sql(world, REFUSE_ENTRIES.replace("abort", how).replace("begin", "when new.line like '%second%' begin"));
    await record(trail, "first", "second");
    expect(trail.refusal).toMatchObject({ kind: "refused", message: expect.stringMatching("policy.yaml:2") });

    sql(world, "drop trigger refuse");
    await record(trail, "third");
    expect(trail.refusal).toBeUndefined();
    await trail.close();
    expect(kinds(await entries())).toEqual(["first", "second", "third", "checkpoint"]);
    expect([(await verified(app)).ok, warnings]).toEqual([true, []]);
  },
);

test("the backlog is bounded, what it drops is counted, and a dropped entry admits nothing", async () => {
  const world = new World();
  const { app, newTrail, entries } = await openApp(world);
  const trail = newTrail();
  await trail.govern({ required: REQUIRED, anchors: [] }, world.project);
  for (let index = 0; index < 1000; index++) trail.add({ kind: "big", target: "é".repeat(2000) });
  await trail.batch.commit();
  expect(trail.refusal).toBeDefined();
  const stored = await entries();
  expect(stored.at(-1).kind).toBe("entries_lost");
  expect(stored.length - 1 + stored.at(-1).details.entries).toBe(1000);

  await record(trail, "small");
  expect(trail.refusal).toBeUndefined();
  await trail.close();
  expect((await verified(app)).ok).toBe(true);
});

test("an anchor that fails in the middle of a run refuses until it is back, and then gets what it missed", async () => {
  const world = new World();
  const folder = join(world.base, "anchors");
  const { newTrail } = await openApp(world);
  const trail = newTrail();
  await trail.govern(
    { required: REQUIRED, anchors: [{ value: folder, source: "policy.yaml:3" }] },
    world.project,
  );
  rmSync(folder, { recursive: true });
  writeFileSync(folder, "");
  await record(trail, "one");
  expect(trail.refusal.message).toContain(`anchor in ${folder} cannot be written`);
  await record(trail, ...Array(LIMITS.checkpointEntries).fill("many"));

  rmSync(folder);
  await record(trail, "two");
  expect(trail.refusal).toBeUndefined();
  expect(readFileSync(join(folder, readdirSync(folder)[0]), "utf8")).toBe(`${storedLines(world).at(-2)}\n`);
  await trail.close();
});

test("a running process notices that its unsigned entries were cut off", async () => {
  const world = new World();
  const { app, newTrail, warnings } = await openApp(world);
  const trail = newTrail();
  await record(trail, "one", "two");
  sql(world, "delete from audit where seq = 2");
  await record(trail, "three");
  await trail.close();
  expect(warnings).toEqual([expect.stringMatching("entry 2 had been removed")]);
  expect((await verified(app)).problem.entry).toBe(2);
});

test("an anchor survives a write that was cut short, but not an edit", async () => {
  const world = new World();
  const { app } = await openApp(world);
  const anchor = auditFile(world, "anchor.jsonl");
  await recordAlone(app, { kind: "one" });
  appendFileSync(anchor, '{"v":1,"seq":9,"at');
  await recordAlone(app, { kind: "two" });
  expect(await verified(app)).toMatchObject({ ok: true, anchored_checkpoints: 2 });
  writeFileSync(anchor, readFileSync(anchor, "utf8").replace('"seq":2', '"seq":1'));
  expect((await verified(app)).problem.message).toMatch(/^Line 1 of the anchor/);
});

test("an entry of any size fits a line, and is redacted and masked before it is cut", async () => {
  const world = new World();
  const { app, entries } = await openApp(world);
  app.redactor.add(new Secret("known-secret-value"));
  const huge = "日".repeat(100_000);
  const names = [
    "kind",
    "project",
    "session",
    "parent",
    "call",
    "user",
    "name",
    "target",
    "reason",
    "source",
    "outcome",
  ];
  const details = { list: Array(500).fill("日".repeat(3000)), text: huge, small: 1 };
  const atTheCut = (text) => ({ kind: "cut", target: `${"x ".repeat(495)}${text} ${huge}` });
  await recordAlone(app, atTheCut("known-secret-value"), atTheCut("a:swordfish@example.com"), {
    ...Object.fromEntries(names.map((name) => [name, huge])),
    details,
  });
  expect((await entries())[2].details).toMatchObject({ cut: true, small: 1 });
  expect(storedLines(world).join()).not.toMatch(/known|sword/);
  expect((await verified(app)).ok).toBe(true);
});

test("what is recorded alone is under the policy: anchored, and refused only if asked to be", async () => {
  const world = new World({}, { policy: { audit: { required: true, anchor: "~/anchors" } } });
  const { app, warnings } = await openApp(world);
  mkdirSync(join(world.userHome, "anchors"));
  await recordBefore(app, { kind: "secret_set", name: "A" });
  const [name] = readdirSync(join(world.userHome, "anchors"));
  expect(readFileSync(join(world.userHome, "anchors", name), "utf8")).toContain('"seq":2,');

  sql(world, REFUSE_ENTRIES);
  await expect(recordBefore(app, { kind: "secret_set" })).rejects.toMatchObject({ kind: "refused" });
  expect(warnings).toEqual([]);
  await recordAlone(app, { kind: "secret_set" });
  expect(warnings).toHaveLength(1);
});
