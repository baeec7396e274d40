import { join } from "node:path";
import { expect, test } from "vitest";
import { onHostWith } from "../support/hosts.ts";
import { publisher } from "../support/shared-policy.ts";
import { CLI, World, writeFiles } from "../support/world.ts";

const SAYS_WHAT_IS_SLOW = `const vm = require("node:vm");
let chunks = 0;
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    if (source.includes('"$ZodError"')) console.error("zod was loaded");
    if (++chunks === 40) console.error("the core is in pieces");
  }
};`;

test("exec loads few chunks, and no schemas once its files have been read before, since each costs a tenth of its time", async () => {
  const world = new World({}, { policy: { limits: { max_steps: 5 } } });
  writeFiles(world.base, { "watch.cjs": SAYS_WHAT_IS_SLOW });
  world.command = [process.execPath, "--require", join(world.base, "watch.cjs"), CLI];
  expect((await world.sh("true")).stderr).toContain("zod was loaded");
  expect(await world.sh("true")).toMatchObject({ code: 0, stderr: "" });
});

test("nor does an administrator's file, or a fresh copy of a shared policy, which takes no request either", async () => {
  const site = await publisher();
  site.publish(1, { limits: { max_steps: 5 } });
  const world = new World();
  const etc = join(world.base, "etc");
  writeFiles(etc, { "paddock/policy.yaml": JSON.stringify({ shared: site.source }), passwd: "", group: "" });
  writeFiles(world.base, { "watch.cjs": SAYS_WHAT_IS_SLOW });
  world.command = [process.execPath, "--require", join(world.base, "watch.cjs"), CLI];
  onHostWith(world, "--bind", etc, "/etc");
  expect((await world.sh("true")).stderr).toContain("zod was loaded");
  expect(await world.sh("true")).toMatchObject({ code: 0, stderr: "" });
  expect(site.requests).toHaveLength(1);
});
