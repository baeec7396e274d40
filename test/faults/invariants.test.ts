// Each check passes on a sound World, and fails once that World has suffered what it looks for.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sql } from "../audit/support.ts";
import { markedSleep } from "../support/processes.ts";
import {
  expectNoProcess,
  expectNothingLost,
  expectSoundTrail,
  expectWholeFiles,
  expectWholeTree,
  expectWithinCap,
} from "./invariants.ts";
import { replayable } from "./sequence.ts";
import { Site } from "./site.ts";

test("a passed cap, a lost charge, a changed trail and each kind of loss are found", async () => {
  const site = await Site.open();
  const { world } = site;
  const empty = await site.observe();
  await world.run();
  const sound = await site.observe();
  expectWithinCap(empty, sound, 0.3);
  expectNothingLost(empty, sound);
  expectSoundTrail(sound);
  expect(() => expectWithinCap(empty, sound, 0.2)).toThrow("The cap was passed");

  const after = (...statements) => sql(world, ...statements) && site.observe();
  const uncharged = await after("delete from usage");
  expect(() => expectWithinCap(empty, uncharged, 0.3)).toThrow("A charge was lost");

  rmSync(join(world.home, "master.key"));
  const keyless = await site.observe();
  expect(() => expectNothingLost(sound, keyless)).toThrow("Secrets were lost");

  const cut = await after("delete from audit where seq = 2");
  expect(() => expectSoundTrail(cut)).toThrow("does not verify");
  expect(() => expectNothingLost(sound, cut)).toThrow("Audit entries were lost");

  const nameless = await after("delete from sessions");
  expect(() => expectNothingLost(sound, nameless)).toThrow("Sessions were lost");

  const shortened = await after("delete from events where seq = 2");
  expect(() => expectNothingLost(sound, shortened)).toThrow("Events were lost");
});

test("a half applied project, and a half written file, are found", async () => {
  const site = await Site.open();
  const having = (files) => {
    site.world.write(files);
    return site.observe();
  };
  const states = [await having({ a: "old", b: "old" }), await having({ a: "new", b: "new" })];
  const trees = states.map(({ tree }) => tree);
  for (const state of states) expectWholeTree(state, trees);

  const mixed = await having({ a: "old" });
  expectWholeFiles(mixed, trees);
  expect(() => expectWholeTree(mixed, trees)).toThrow("half applied");
  const torn = await having({ a: "ne" });
  expect(() => expectWholeFiles(torn, trees)).toThrow("half written");
});

test("a process in a sandbox is found, wherever it works and whatever it is called", async () => {
  const site = await Site.open();
  const sleep = markedSleep();
  const { child } = site.world.start(["exec", "--", "sh", "-c", `cd /; exec ${sleep.command}`]);
  await sleep.started();
  expect(site.processes()).toContain(`${sleep.command} `);
  await expect(expectNoProcess(site, { timeout: 1 })).rejects.toThrow("Processes were left");
  child.kill("SIGKILL");
  await expectNoProcess(site);
});

test("a failure names its round, and the seed that replays it", async () => {
  const failing = replayable(() => "round 7", expect.unreachable);
  await expect(failing).rejects.toThrow(/^Seed (\S+), round 7\.\n.*PADDOCK_TEST_SEED=\1 npm run test:faults/);
});
