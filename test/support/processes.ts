import { readdirSync, readFileSync } from "node:fs";
import { expect, vi } from "vitest";
import { processFacts } from "../../src/base/processes.ts";
import { PATIENCE } from "./cluster/engine-switch.ts";

let counter = 0;

/**
 * A `sleep` whose argument no other process on this machine has, so that it can be looked for.
 * It outlasts the test's timeout: one that ran out by itself would pass for one that was ended.
 */
export function markedSleep() {
  const seconds = `300.${process.pid}${String(++counter).padStart(3, "0")}`;
  const running = () => pidsWhere((argv) => argv[0] === "sleep" && argv[1] === seconds).length;
  return {
    command: `sleep ${seconds}`,
    seconds,
    running,
    started: (amount = 1) => eventually(() => expect(running()).toBe(amount)),
    ended: () => eventually(() => expect(running()).toBe(0)),
  };
}

export function pidsWhere(matches) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return matches(readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")) && processFacts(Number(pid));
    } catch {
      return false;
    }
  });
}

export function eventually(assertion) {
  return vi.waitFor(assertion, { timeout: 20_000 * PATIENCE, interval: 50 });
}
