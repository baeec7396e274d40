// A test that imports the sources runs them unbundled, and they start the programs that the build wrote.
import { vi } from "vitest";

vi.mock("../../src/base/installation.ts", async () => {
  const { createRequire } = await import("node:module");
  const { fileURLToPath } = await import("node:url");
  const builtFile = (name) => fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));
  return { requireInstalled: createRequire(builtFile("paddock.cjs")), builtFile, buildId: () => "sources" };
});
