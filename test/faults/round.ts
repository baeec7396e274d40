import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { parseLines } from "../support/world.ts";
import {
  expectNoProcess,
  expectNothingLost,
  expectSoundTrail,
  expectWholeFiles,
  expectWholeTree,
  expectWithinCap,
} from "./invariants.ts";
import { newSession, type Operation } from "./operations/operation.ts";
import { replayable } from "./sequence.ts";
import { DISK_BYTES, type Site } from "./site.ts";

const TRIPWIRE = fileURLToPath(new URL("tripwire.cjs", import.meta.url));

interface Plan {
  /** For the message of a failure. */
  title: string;
  /** One of the tripwire's, and the number of the write in the operation's window that brings it about. */
  fault?: string;
  at?: number;
  /** The number of the write at which the repair of any staged work is killed in its turn. */
  againAt?: number;
  mayStall?: boolean;
}

let tags = 0;
const windows = new Map<string, number>();

/** Runs an operation into a fault, and checks every invariant twice: at once, and after the user's next command. */
export function playRound(site: Site, operation: Operation, plan: Plan) {
  let where = "";
  return replayable(
    () => `${plan.title}, ${operation.name} (staging: ${site.world.config.staging ?? "any"})${where}`,
    async () => {
      const attempt = await operation.prepare(site, { tag: `round${++tags}`, mayStall: plan.mayStall });
      const before = await site.observe();
      const trees = [before.tree, ...(attempt.tree ? [attempt.tree] : [])];
      async function checked(earlier, expectWhole) {
        await expectNoProcess(site);
        const now = await site.observe();
        expectNothingLost(earlier, now);
        expectWhole(now, trees);
        expectWithinCap(before, now, attempt.capUsd ?? 0);
        expectSoundTrail(now);
        return now;
      }

      const ending = await runTripped(site, attempt.args, { ...plan, opens: operation.opens.source });
      const cue = plan.fault ? `: ${plan.fault} at write ${plan.at} (${ending.writes[plan.at]})` : "";
      where = `${cue}, which ended with ${ending.code} and said: ${ending.stderr.trim()}`;
      expect(ending.stderr, "A failure was not explained").not.toMatch(/Unexpected failure|^\s+at /m);
      const aftermath = { ...ending, before, now: await checked(before, expectWholeFiles) };
      const isMidway = attempt.isMidway(aftermath);
      const isRepairKilled = plan.againAt !== undefined && (await killRepair(site, attempt, aftermath, plan));
      if (isRepairKilled) where += `, and its repair was killed at write ${plan.againAt}`;
      await attempt.recover(aftermath);
      const recovered = await checked(aftermath.now, expectWholeTree);
      await attempt.conclude?.(recovered);
      return { ...ending, isMidway, isRepairKilled };
    },
  );
}

/** How many writes an operation's window has. A round with no fault finds that out, and is the control. */
export async function windowOf(site: Site, operation: Operation) {
  const key = `${operation.name} ${site.world.config.staging}`;
  if (!windows.has(key)) {
    const { writes, isMidway } = await playRound(site, operation, { title: "the round with no fault" });
    const length = writes.findLastIndex((write) => operation.closes.test(write)) + 1;
    expect({ isMidway, hasWindow: length > 1 }, operation.name).toEqual({ isMidway: false, hasWindow: true });
    windows.set(key, length);
  }
  return windows.get(key);
}

/** `diff` rolls back an apply, and collects a layer. */
async function killRepair(site, attempt, aftermath, { againAt }: Plan) {
  const id = attempt.sessionId ?? newSession(aftermath)?.id;
  if (!id) return false;
  return (await runTripped(site, ["diff", id], { opens: "", fault: "kill after", at: againAt })).isKilled;
}

async function runTripped(site, args, { opens, fault, at }) {
  const { world, scratch } = site;
  const [list, filler] = [join(scratch, "writes"), join(world.base, "filler")];
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(TRIPWIRE)}`,
    TRIPWIRE: JSON.stringify({ list, opens, at, fault, filler, fillerBytes: DISK_BYTES }),
  };
  const { child, finished } = world.start([...args, "--json"], { env });
  child.stderr.on("data", (chunk) => chunk.includes("tripped\n") && child.kill("SIGKILL"));
  const { code, stdout, stderr } = await finished;
  rmSync(site.reach(filler), { force: true });
  return {
    code,
    stderr,
    isKilled: child.signalCode === "SIGKILL",
    printed: parseLines(stdout.slice(0, stdout.lastIndexOf("\n") + 1)),
    writes: readFileSync(list, "utf8").split("\n").slice(0, -1),
  };
}
