// A row is a limit's name, an attempt, and perhaps options. The attempt gives false if it was too much, or throws
// the row's `refusal`. `lowered` stands in for a value that is too costly to reach.
import { afterEach, expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { BUCKET_EDGES, BUCKET_TIMES } from "./limits/bucket.ts";
import { DISPLAY_EDGES } from "./limits/display.ts";
import { FORGE_EDGES } from "./limits/forges.ts";
import { PROJECT_EDGES, PROJECT_TIMES } from "./limits/projects.ts";
import { lower, stopClock, useRealClock } from "./limits/rig.ts";
import { RUN_EDGES, RUN_TIMES } from "./limits/runs.ts";
import { SETUP_EDGES, SETUP_TIMES } from "./limits/setup.ts";
import { TEAM_EDGES, TEAM_TIMES } from "./limits/team.ts";
import { WORKSPACE_EDGES, WORKSPACE_TIMES } from "./limits/workspaces.ts";

const EDGES = [
  ...BUCKET_EDGES,
  ...DISPLAY_EDGES,
  ...FORGE_EDGES,
  ...RUN_EDGES,
  ...PROJECT_EDGES,
  ...SETUP_EDGES,
  ...TEAM_EDGES,
  ...WORKSPACE_EDGES,
];

/** Their attempts take milliseconds, on a clock that moves only when they move it. */
const TIMES = [
  ...BUCKET_TIMES,
  ...RUN_TIMES,
  ...PROJECT_TIMES,
  ...SETUP_TIMES,
  ...TEAM_TIMES,
  ...WORKSPACE_TIMES,
];

afterEach(useRealClock);

async function expectTooMuch(attempt, refusal) {
  if (refusal) await expect(attempt).rejects.toThrow(refusal);
  else expect(await attempt()).toBe(false);
}

test.for(EDGES)("%s holds at its edge", async ([name, attempt, { lowered, refusal } = {}]) => {
  if (lowered) lower(name, lowered);
  expect(await attempt(LIMITS[name])).not.toBe(false);
  await expectTooMuch(async () => attempt(LIMITS[name] + 1), refusal);
});

test.for(TIMES)("%s holds to the millisecond", async ([name, attempt, { refusal } = {}]) => {
  const ms = LIMITS[name] * (name.endsWith("Days") ? 86_400_000 : 1000);
  stopClock();
  expect(await attempt(ms - 1)).not.toBe(false);
  stopClock();
  await expectTooMuch(async () => attempt(ms + 1), refusal);
});
