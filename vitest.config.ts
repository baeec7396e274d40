import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These only catch a hang. No test asserts a speed.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Most of a test's time is spent waiting for the CLI.
    maxWorkers: 3,
  },
});
