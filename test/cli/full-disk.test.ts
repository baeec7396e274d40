import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { onHostWith } from "../support/hosts.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { World } from "../support/world.ts";

/** Runs a shell script on a host where `$DISK` is a real file system of 4 MiB. `fill` uses up what is free. */
async function withSmallDisk(world, script) {
  const disk = join(world.base, "disk");
  mkdirSync(disk);
  const functions = `paddock() { ${world.command.join(" ")} "$@"; }; fill() { cat /dev/zero > $DISK/filler 2>/dev/null; }`;
  world.command = ["sh", "-c", `${functions}\n${script}`];
  const asRoot = ["--uid", "0", "--gid", "0", "--cap-add", "ALL"];
  onHostWith(world, ...asRoot, "--size", String(4 * 2 ** 20), "--tmpfs", disk);
  const run = await world.paddock([], { env: { DISK: disk } });
  expect(run.stderr.match(/^paddock: .*/gm), run.stderr).toEqual([
    expect.stringMatching(/disk (is|cannot be written, and may be) full/),
  ]);
  expect(run.stderr).not.toMatch(/^\s+at /m);
  return run.stdout.trim().split("\n");
}

test("an apply onto a full disk writes nothing, and works once there is room", async () => {
  const lines = await withSmallDisk(
    new World(),
    `mkdir $DISK/p; cd $DISK/p; echo old > a; echo old > gone
     paddock exec --staged -- sh -c 'echo new > a; rm gone; head -c 1M /dev/zero > big' 2>/dev/null
     fill; truncate -s -100K $DISK/filler
     paddock apply; echo $? $(ls -A) $(cat a)
     rm $DISK/filler; paddock apply >/dev/null; echo $? $(ls -A) $(cat a)`,
  );
  expect(lines).toEqual(["1 a gone old", "0 a big new"]);
});

describe("when Paddock's own disk is full", () => {
  const moveHome = "cp -a ~/.paddock $DISK/home; export PADDOCK_HOME=$DISK/home";

  test("a new run stops, and earlier staged work is intact", async () => {
    const world = new World();
    await world.useModel([DONE]);
    const lines = await withSmallDisk(
      world,
      `${moveHome}; paddock exec --staged -- sh -c 'echo kept > a' 2>/dev/null
       fill; paddock run Go >/dev/null; echo $?
       rm $DISK/filler; paddock apply >/dev/null; cat a`,
    );
    expect(lines).toEqual(["1", "kept"]);
  });

  test.each(["overlay", "copy"])(
    "in the middle of a turn on %s staging, its work is collected later",
    async (staging) => {
      const world = new World({}, { staging });
      await world.useModel([runs("echo kept > a; cat /dev/zero > ~/.cache/filler"), DONE]);
      const lines = await withSmallDisk(
        world,
        `${moveHome}; paddock run Go >/dev/null; echo $? $(ls)
       rm $DISK/home/projects/*/cache/filler; paddock apply >/dev/null; cat a`,
      );
      expect(lines).toEqual(["1", "kept"]);
    },
  );
});

test("staged work that fills the disk can be discarded", async () => {
  const lines = await withSmallDisk(
    new World(),
    `export PADDOCK_HOME=$DISK/home
     paddock exec --staged -- sh -c 'cat /dev/zero > big 2>/dev/null'; fill
     paddock discard | cut -c1-30; paddock exec -- echo works`,
  );
  expect(lines).toEqual(["Discarded the interrupted work", "works"]);
});
