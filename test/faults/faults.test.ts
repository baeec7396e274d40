import { expect, test } from "vitest";
import { apply, PROJECT } from "./operations/apply.ts";
import { migration } from "./operations/migration.ts";
import { succeeds } from "./operations/operation.ts";
import { rotation } from "./operations/rotation.ts";
import { run } from "./operations/run.ts";
import { workflow } from "./operations/workflow.ts";
import { MISHAPS } from "./provider.ts";
import { playRound, windowOf } from "./round.ts";
import { draw, pick, replayable, roundsOf, spread } from "./sequence.ts";
import { Site } from "./site.ts";

const OPERATIONS = [apply, run, workflow, rotation, migration];
const KILLS = ["kill before", "kill after", "kill from outside"];
/** About as many as it takes to roll an apply back, or to collect a layer. */
const REPAIR_WRITES = 24;
const SAYS_DISK_IS_FULL = /disk (is|cannot be written, and may be) full|no space left/i;
/** It only catches a hang. */
const LONG = { timeout: roundsOf(200) * 30_000 };

/** The operations take turns, and each one's faults are spread over its window. */
async function aim(site, sequence, round) {
  const operation = OPERATIONS[round % OPERATIONS.length];
  const turn = Math.floor(round / OPERATIONS.length);
  site.world.configure({ staging: operation.hasLayer && turn % 3 === 2 ? "copy" : undefined });
  const place = spread(turn, sequence, operation.name);
  return { operation, at: Math.floor(place * (await windowOf(site, operation))) };
}

/** Faults that came too early or too late would prove nothing. Each of `rounds` is `{ kind, isHit }`. */
function expectEnough(rounds, what, { ofEach, ofAll }) {
  const shareOf = (some) => some.filter(({ isHit }) => isHit).length / some.length;
  const kinds = [...new Set(rounds.map(({ kind }) => kind))];
  const ofKind = (kind) => rounds.filter((round) => round.kind === kind);
  const figure = (some) => `${some.filter(({ isHit }) => isHit).length} of ${some.length}`;
  const summary = `${figure(rounds)} ${what}: ${kinds.map((kind) => `${kind} ${figure(ofKind(kind))}`).join(", ")}`;
  console.info(summary);
  return replayable(
    () => `only ${summary}`,
    () => {
      expect(shareOf(rounds)).toBeGreaterThanOrEqual(ofAll);
      for (const kind of kinds) expect(shareOf(ofKind(kind))).toBeGreaterThanOrEqual(ofEach);
    },
  );
}

test(`${roundsOf(200)} SIGKILLs in run, apply, workflow, vault rotation and migration`, LONG, async () => {
  const site = await Site.open(PROJECT);
  const rounds = [];
  for (let round = 0; round < roundsOf(200); round++) {
    const { operation, at } = await aim(site, "kills", round);
    const title = `kills, round ${round + 1}`;
    const againAt = round % 2 === 0 ? Math.floor(draw("repair", round) * REPAIR_WRITES) : undefined;
    let ending = await playRound(site, operation, { title, at, againAt, fault: pick(KILLS, "kills", round) });
    // The command may have outrun a kill from outside, or made fewer writes this time.
    if (!ending.isKilled) {
      ending = await playRound(site, operation, { title, at: Math.floor(at / 2), fault: "kill after" });
    }
    expect(ending.isKilled, title).toBe(true);
    rounds.push({ kind: operation.name, isHit: ending.isMidway, isRepairKilled: ending.isRepairKilled });
  }
  console.info(`${rounds.filter(({ isRepairKilled }) => isRepairKilled).length} repairs were killed as well`);
  await expectEnough(rounds, "kills left work half done", { ofEach: 0.25, ofAll: 0.6 });
  expect(await succeeds(site, ["audit", "verify"])).toMatchObject({ ok: true, lost_entries: 0 });
});

test(`a disk that fills up in ${roundsOf(50)} of them`, LONG, async () => {
  const site = await Site.open(PROJECT, { onSmallDisk: true });
  const rounds = [];
  for (let round = 0; round < roundsOf(50); round++) {
    const { operation, at } = await aim(site, "full disk", round);
    const title = `full disk, round ${round + 1}`;
    const { stderr } = await playRound(site, operation, { title, at, fault: "fill the disk" });
    rounds.push({ kind: operation.name, isHit: SAYS_DISK_IS_FULL.test(stderr) });
  }
  await expectEnough(rounds, "commands said that the disk was full", { ofEach: 0, ofAll: 0.6 });
});

test(
  `a provider that stalls, resets or sends rubbish in ${roundsOf(30)} runs and workflows`,
  LONG,
  async () => {
    const site = await Site.open(PROJECT);
    const names = Object.keys(MISHAPS);
    const rounds = [];
    for (let round = 0; round < roundsOf(30); round++) {
      const name = names[round % names.length];
      // Each mishap meets each operation.
      const operation = [workflow, run][(round + Math.floor(round / names.length)) % 2];
      const after = pick([0, 1, 2], "provider", round);
      const mishap = site.provider.plan(name, { after, seed: String(draw("noise", round)) });
      const title = `provider, round ${round + 1}: it ${name} at request ${after + 1}`;
      const { printed } = await playRound(site, operation, { title, mayStall: name.startsWith("stalls") });
      expect(printed.at(-1), title).toMatchObject({ type: "result" });
      const hasFailed = ({ type, outcome }) => type === "model_result" && outcome !== "done";
      rounds.push({ kind: operation.name, isHit: mishap.hasHappened && printed.some(hasFailed) });
    }
    await expectEnough(rounds, "commands logged a failed call", { ofEach: 0.5, ofAll: 0.6 });
  },
);
