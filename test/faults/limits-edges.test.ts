// The limits of runs, projects, teams and buckets, each at its edge and just past it.
import { BUCKET_SIZES, BUCKET_WAITS } from "./limits/bucket.ts";
import { DISPLAY_SIZES } from "./limits/display.ts";
import { FORGE_SIZES } from "./limits/forges.ts";
import { PROJECT_SIZES, PROJECT_WAITS } from "./limits/projects.ts";
import { RUN_SIZES, RUN_WAITS } from "./limits/runs.ts";
import { SETUP_SIZES, SETUP_WAITS } from "./limits/setup.ts";
import { TEAM_SIZES, TEAM_WAITS } from "./limits/team.ts";
import { testAges, testSizes } from "./limits/trials.ts";
import { WORKSPACE_SIZES, WORKSPACE_WAITS } from "./limits/workspaces.ts";

testSizes([
  ...BUCKET_SIZES,
  ...DISPLAY_SIZES,
  ...FORGE_SIZES,
  ...RUN_SIZES,
  ...PROJECT_SIZES,
  ...SETUP_SIZES,
  ...TEAM_SIZES,
  ...WORKSPACE_SIZES,
]);

testAges([
  ...BUCKET_WAITS,
  ...RUN_WAITS,
  ...PROJECT_WAITS,
  ...SETUP_WAITS,
  ...TEAM_WAITS,
  ...WORKSPACE_WAITS,
]);
