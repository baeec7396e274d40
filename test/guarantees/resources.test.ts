import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findProgram, SYSTEM_PATH } from "../../src/base/programs.ts";
import { asExpendable } from "../../src/sandbox/resources/expendable.ts";
import { locateCgroup, ownCgroup } from "../../src/sandbox/resources/own-cgroup.ts";
import { expectProblem } from "../support/expectations.ts";
import { onHostWith } from "../support/hosts.ts";
import { markedSleep } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { asOrdinaryUser } from "../support/users.ts";
import { World, writeFiles } from "../support/world.ts";

const LIMITS = { sandbox: { memory_mb: 160, processes: 40 } };
const fill = (megabytes) => `dd if=/dev/zero of=/dev/null bs=${megabytes}M count=1 2> /dev/null`;
const FILES = {
  "memory.sh": `${fill(40)} && echo small; ${fill(300)} && echo large; node -p '"node"'`,
  // Dash ends at the first fork that fails.
  "processes.sh": "for i in $(seq 80); do sleep 20 > /dev/null 2>&1 & echo started; done",
};
const started = (output) => output.match(/^started$/gm)?.length ?? 0;

const withoutCgroups = (world) => onHostWith(world, "--tmpfs", "/sys/fs/cgroup", "--tmpfs", "/run");

async function mechanisms(world) {
  const { checks } = await world.json(["doctor"]);
  const of = (name) => checks.find((check) => check.name === name).mechanism;
  return { memory: of("memory"), processes: of("processes") };
}

test("with no limit set, the same commands get all that they ask for", async () => {
  const run = await new World(FILES).sh("sh memory.sh; dash processes.sh");
  expect(run).toMatchObject({ stdout: expect.stringMatching(/^small\nlarge\nnode\n/), stderr: "" });
  expect(started(run.stdout)).toBe(80);
});

describe.each([
  ["this host", () => {}, {}],
  ["a host with no cgroups", withoutCgroups, { memory: "rlimit" }],
  [
    "a host with no cgroups, for an ordinary user",
    (world) => {
      asOrdinaryUser(world);
      if (process.getuid() !== 0) withoutCgroups(world);
    },
    { memory: "rlimit", processes: "rlimit" },
  ],
])("on %s", (_name, change, expected) => {
  test("limits hold as doctor says, for a command, an agent and --no-sandbox", async () => {
    const world = new World(FILES, { policy: LIMITS });
    const model = await world.useModel([runs("sh memory.sh"), runs("dash processes.sh"), DONE]);
    change(world);
    const inForce = await mechanisms(world);
    expect(inForce).toMatchObject(expected);
    expect(inForce.memory).not.toBe("none");

    const command = await world.sh("sh memory.sh; exec dash processes.sh");
    const agent = await world.run();
    expect(agent.result.status).toBe("completed");
    for (const [output, warnings] of [
      [command.stdout, command.stderr],
      [model.toolOutputs().join("\n"), agent.stderr],
    ]) {
      expect(output.match(/^(small|large|node)$/gm)).toEqual(["small", "node"]);
      expect(/memory_mb \(.*policy.yaml:1.*each process alone/.test(warnings)).toBe(
        inForce.memory === "rlimit",
      );
      expect(/processes \(.*is not in force/.test(warnings)).toBe(inForce.processes === "none");
      expect(started(output)).toBeGreaterThan(15);
      expect(started(output) < 40).toBe(inForce.processes !== "none");
    }
    expect((await world.sh("sh memory.sh", ["--no-sandbox"])).stdout).toBe("small\nnode\n");
  });
});

test("a cgroup counts all processes together, and none is left behind, even by kill -9", async () => {
  const world = new World({}, { policy: LIMITS });
  const { memory } = await mechanisms(world);
  // The first holds its block until the second has all of it.
  const together = await world.sh("dd if=/dev/zero bs=100M count=1 | dd bs=100M iflag=fullblock | wc -c");
  expect(together.stdout === "104857600\n").toBe(memory === "rlimit");

  const parents = ["memory", "pids"].flatMap((name) => ownCgroup(name)?.folder ?? []).filter(existsSync);
  const cgroupsOf = ({ child }) =>
    parents.flatMap((folder) =>
      readdirSync(folder).filter((name) => name.startsWith(`paddock-${child.pid}-`)),
    );
  const sleep = markedSleep();
  const killed = world.start(["exec", "--", "sleep", sleep.seconds]);
  await sleep.started();
  if (memory.startsWith("cgroup")) expect(cgroupsOf(killed)).not.toEqual([]);
  killed.child.kill("SIGKILL");
  await killed.finished;
  await sleep.ended();
  const next = world.start(["exec", "--", "true"]);
  expect((await next.finished).code).toBe(0);
  expect([...cgroupsOf(killed), ...cgroupsOf(next)]).toEqual([]);
});

test("when many small processes use up the memory, they die and the turn goes on", async () => {
  const world = new World({}, { policy: { sandbox: { memory_mb: 160 } } });
  const hogs = "for i in $(seq 30); do dd if=/dev/zero bs=8M count=1 | sleep 2 & done; wait";
  const run = await world.turn([runs(hogs), runs("cat /proc/self/oom_score_adj"), DONE]);
  expect(run.outputs[1]).toMatch(/^1000\n/);
});

test("a limit that leaves an agent no room is refused by name, and the lowest that is allowed works", async () => {
  const world = new World({}, { policy: { sandbox: { processes: 8 } } });
  expectProblem(await world.turn([DONE]), 3, /sandbox.processes of 8 \(.*policy.yaml:1/, "16 or more");
  expect((await world.sh("echo ran")).stdout).toBe("ran\n");
  const network = { allow: ["example.com"] };
  world.setPolicy({ sandbox: { processes: 8 }, network });
  expectProblem(await world.sh("echo ran"), 125, "sandbox.processes of 8", "16 or more");
  world.setPolicy({ sandbox: { processes: 16, memory_mb: 128 }, network });
  expect((await world.sh("echo ran | cat")).stdout).toBe("ran\n");
  expect((await world.turn([runs("echo ran | cat"), DONE])).outputs[0]).toMatch(/^ran\n/);
  withoutCgroups(world);
  expect((await world.turn([runs("echo ran | cat"), DONE])).outputs[0]).toMatch(/^ran\n/);
});

test("a systemd scope is relied on only for the limits that its cgroup shows", async () => {
  const world = new World({}, { policy: LIMITS });
  // It stands for a user's manager that has been given the process controller alone.
  const standIn = join(world.base, "systemd-run");
  writeFiles(world.base, {
    "runtime/systemd/private": "",
    "systemd-run": `#!/bin/sh
      [ "$1" = --version ] && exec echo systemd 255
      echo "$XDG_RUNTIME_DIR $*" >> ${world.base}/asked
      own=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
      mkdir -p "$own"; echo 40 > "$own/pids.max"
      while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
  });
  const place = findProgram("systemd-run", SYSTEM_PATH) ?? "/run/current-system/sw/bin/systemd-run";
  onHostWith(
    world,
    "--uid",
    "1000",
    "--tmpfs",
    "/sys/fs/cgroup",
    "--tmpfs",
    "/run",
    "--ro-bind",
    standIn,
    place,
  );
  const env = { XDG_RUNTIME_DIR: join(world.base, "runtime") };
  const run = await world.sh("ulimit -d; env | grep -c XDG_RUNTIME", [], { env });

  expect(run.stdout).toBe(`${160 * 1024}\n0\n`);
  expect(run.stderr).toMatch(/^warning: sandbox.memory_mb .*each process alone.*\n$/);
  expect(readFileSync(join(world.base, "asked"), "utf8")).toMatch(
    /runtime --user --scope .*--expand-environment=no .*MemoryMax=160M .*TasksMax=40 .*OOMPolicy=continue -- .*bwrap /,
  );
});

test("what is started as expendable is the kernel's first choice, and its starter is not", () => {
  const score = () => execFileSync("cat", ["/proc/self/oom_score_adj"], { encoding: "utf8" });
  const own = score();
  expect([asExpendable(score), score()]).toEqual(["1000\n", own]);
});

test("a process's own cgroup is found on each kind of host", () => {
  const unified = "29 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate";
  const inContainer = "40 36 0:36 /box/1 /sys/fs/cgroup/my\\040memory rw - cgroup cgroup rw,memory";
  expect(locateCgroup("pids", "0::/a.slice/b.scope\n", unified)).toEqual({
    version: 2,
    folder: "/sys/fs/cgroup/a.slice/b.scope",
  });
  expect(locateCgroup("memory", "4:memory:/box/1/job\n0::/\n", `${inContainer}\n${unified}`)).toEqual({
    version: 1,
    folder: "/sys/fs/cgroup/my memory/job",
  });
  expect(locateCgroup("memory", "4:memory:/box/2\n0::/\n", `${inContainer}\n${unified}`)).toBeUndefined();
  expect(locateCgroup("memory", "0::/../outside\n", unified)).toBeUndefined();
});

test("a command that is killed under a memory limit has the limit named", async () => {
  const world = new World({}, { policy: { sandbox: { memory_mb: 4096 } } });
  const named = /sandbox\.memory_mb of 4096 \(.*policy\.yaml:1\)/;
  expect((await world.sh("kill -9 $$")).stderr).toMatch(named);
  const { outputs } = await world.turn([runs("kill -9 $$"), runs("exit 1"), DONE]);
  expect(outputs).toEqual([expect.stringMatching(named), "[exit code 1]"]);
});
