import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RUNTIMES } from "../../src/runtimes/catalogue.ts";
import { pathWith } from "../support/hosts.ts";
import { World } from "../support/world.ts";
import { modulesOf } from "./support/installed.ts";

test("the real agents are found at their tested versions, and native ones by their binaries", async () => {
  const world = new World();
  const runtimes = Object.values(RUNTIMES).filter(({ tested }) => tested);
  mkdirSync(join(world.userHome, "bin"));
  for (const { program } of runtimes) {
    // The command that npm made, which for Claude Code is a stub.
    symlinkSync(join(modulesOf(program), ".bin", program), join(world.userHome, "bin", program));
  }
  world.env.PATH = `${world.userHome}/bin:${pathWith(world, "bwrap")}`;
  const { checks } = await world.json(["doctor"]);
  for (const { name, tested } of runtimes) {
    const { status, detail, program } = checks.find((check) => check.name === name);
    expect(`${status} ${detail}`).toMatch(`ok ${tested.version} at `);
    expect(program).toContain(`/node_modules/${tested.binaries?.[0] ?? tested.package}`);
  }
});
