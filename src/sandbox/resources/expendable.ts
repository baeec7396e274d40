import { readFileSync, writeFileSync } from "node:fs";

const SCORE_FILE = "/proc/self/oom_score_adj";
const FIRST_TO_GO = "1000";

/**
 * When memory runs out the kernel kills the largest process, which among many small ones is the guest. What
 * `start` starts inherits a score that puts it, and all that it starts, first.
 */
export function asExpendable<T>(start: () => T): T {
  let own: string;
  try {
    own = readFileSync(SCORE_FILE, "latin1");
    writeFileSync(SCORE_FILE, FIRST_TO_GO);
  } catch {
    return start();
  }
  try {
    return start();
  } finally {
    writeFileSync(SCORE_FILE, own);
  }
}
