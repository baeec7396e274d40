// Faults that the seeded sequences meet only by chance, or never.
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keepReserve } from "../../src/base/disk-reserve.ts";
import { sql } from "../audit/support.ts";
import { workflow } from "../support/workflows.ts";
import { scratchFolder, World, writeFiles } from "../support/world.ts";
import { succeeds } from "./operations/operation.ts";
import { DISK_BYTES, Site } from "./site.ts";

test("a step that had its effect, and whose work then found no room, is not retried unasked", async () => {
  const site = await Site.open({}, { onSmallDisk: true });
  const { world, effects, scratch } = site;
  const filler = site.reach(join(world.base, "filler"));
  writeFileSync(filler, Buffer.alloc(DISK_BYTES / 2));
  // There is room for the file, and none for the stage's copy of it.
  const { run, env } = effects.does("post");
  const step = { id: "post", run: `head -c ${DISK_BYTES * (5 / 16)} /dev/zero > big && ${run}`, env };
  writeFiles(scratch, { "flow.yaml": JSON.stringify({ steps: [step] }) });
  const { result } = await workflow(world, ["run", join(scratch, "flow.yaml"), "--id", "r1"]);
  expect([result.error.message, effects.times("post")]).toEqual([expect.stringMatching("disk is full"), 1]);

  rmSync(filler);
  const retried = await workflow(world, ["resume", "r1", "--retry"]);
  expect([effects.times("post"), retried.result.approvals]).toMatchObject([1, [{ kind: "repeat" }]]);
  await succeeds(site, ["workflow", "skip", "r1", "post"]);
  expect((await workflow(world, ["resume", "r1"])).result.status).toBe("completed");
  expect(await world.staged("r1")).toEqual(["added big"]);
});

test("a run whose failure was shown, but could not be stored, is retried at the first asking", async () => {
  const steps = [{ id: "once", run: "test -e tried || { touch tried; exit 1; }" }];
  const world = new World({ "flow.yaml": JSON.stringify({ steps }) });
  await world.paddock(["migrate"]);
  const refusal = "when new.type = 'result' begin select raise(fail, 'no room'); end";
  sql(world, `create trigger refusing before insert on events ${refusal}`);
  expect((await workflow(world, ["run", "flow.yaml", "--id", "r1"])).result.status).toBe("failed");
  sql(world, "drop trigger refusing");
  expect((await workflow(world, ["resume", "r1", "--retry"])).result.status).toBe("completed");
});

test("a reserve of disk space that a kill cut short is made whole", () => {
  const [whole, cut] = [scratchFolder(), scratchFolder()];
  writeFiles(cut, { reserve: "" });
  for (const home of [whole, cut]) keepReserve(home);
  expect(statSync(join(cut, "reserve")).size).toBe(statSync(join(whole, "reserve")).size);
});
