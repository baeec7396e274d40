import { fileURLToPath } from "node:url";
import { defineConfig, type ViteUserConfig } from "vitest/config";

type Suite = NonNullable<ViteUserConfig["test"]> & { include: string[] };

/** Each is left to `npm run test:NAME`, so that `npm test` stays quick. CONTRIBUTING.md says what they cover. */
const SUITES: Record<string, Suite> = {
  wide: {
    include: [
      "test/models/api-*.test.ts",
      "test/models/{apis,field-cases,providers}.test.ts",
      "test/policy/{against-bash,commands}.test.ts",
      "test/{loop,vault,runtimes,sandbox}/*.test.ts",
      "test/workspace/{properties,repositories,staging}.test.ts",
    ],
  },
  server: { include: ["test/{server,sdk}/*.test.ts"] },
  workflows: { include: ["test/workflows/*.test.ts"] },
  chat: { include: ["test/{chat,extensions}/*.test.ts"] },
  code: { include: ["test/code/*.test.ts"] },
  templates: { include: ["test/templates/*.test.ts"] },
  sandboxes: { include: ["test/sandboxes/*.test.ts"] },
  team: { include: ["test/team/*.test.ts"], testTimeout: 120_000 },
  faults: { include: ["test/faults/*.test.ts"] },
  install: { include: ["test/install/*.test.ts"], testTimeout: 600_000, hookTimeout: 600_000 },
  conformance: { include: ["test/conformance/*.test.ts"], hookTimeout: 600_000 },
  agents: { include: ["test/agents/*.test.ts"], testTimeout: 240_000 },
  backends: { include: ["test/backends/*.test.ts"], isolate: true, testTimeout: 120_000 },
  browser: { include: ["test/browser/*.test.ts"], isolate: true, testTimeout: 180_000 },
  cluster: {
    include: ["test/cluster/*.test.ts"],
    isolate: true,
    globalSetup: [
      "test/support/cluster/s3-server.ts",
      "test/support/cluster/postgres-setup.ts",
      "test/support/cluster/temporal-server.ts",
    ],
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
};

const MAIN: Suite = {
  include: ["test/**/*.test.ts"],
  exclude: Object.values(SUITES).flatMap(({ include }) => include),
};

/** See test/support/cluster/engine-switch.ts. */
const IS_ON_TEMPORAL = process.env.PADDOCK_TEST_ENGINE === "temporal";

/** See test/support/store.ts. */
const IS_ON_POSTGRES = process.env.PADDOCK_TEST_STORE === "postgres";

const MODULE_CACHE = fileURLToPath(new URL(".cache/vitest", import.meta.url));

export default defineConfig({
  test: {
    projects: Object.entries({ main: MAIN, ...SUITES }).map(([name, suite]) => ({
      extends: true,
      test: { name, ...suite },
    })),
    globalSetup: [
      ...(IS_ON_POSTGRES ? ["test/support/cluster/store-setup.ts"] : []),
      ...(IS_ON_TEMPORAL ? ["test/support/cluster/engine-setup.ts"] : []),
    ],
    setupFiles: ["test/support/unbundled.ts"],
    // A new process for each file would cost a tenth of the run. So `vi.mock` needs a suite that isolates.
    isolate: false,
    // Without it, each suite and each run would transform the same sources again.
    experimental: { fsModuleCache: true, fsModuleCachePath: MODULE_CACHE },
    restoreMocks: true,
    unstubEnvs: true,
    // These only catch a hang. No test asserts a speed.
    testTimeout: IS_ON_TEMPORAL || IS_ON_POSTGRES ? 240_000 : 90_000,
    hookTimeout: 90_000,
    // A test spends half of its time waiting, so this many keep two cores busy.
    maxWorkers: 4,
  },
});
