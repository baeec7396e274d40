import { ON_MACOS } from "../base/platform.ts";
import { type ProcessFacts, runningProcesses, signalProcess, variableReader } from "../base/processes.ts";

/** Set for each command and inherited by all it starts, so that a process that detaches is still known. */
export const JOB_VARIABLE = "PADDOCK_JOB";

export interface ProcessTree {
  /** The first process, which leads a session of its own. */
  pid: number;
  /** That process is gone, so any other that has its pid is a stranger. */
  hasEnded?: boolean;
  job: string;
  /** What holds `job`, if not `JOB_VARIABLE`. */
  variable?: string;
  /** Set in a sandbox only: an orphan with no job that is younger than this must also be the command's. */
  orphansSince?: number;
}

/** For a process outside the command's session. */
function belongsTo(tree: ProcessTree, candidate: ProcessFacts, job: string | undefined): boolean {
  if (job !== undefined) return job === tree.job;
  return (
    tree.orphansSince !== undefined && candidate.parentPid === 1 && candidate.startedAt >= tree.orphansSince
  );
}

function membersOf(tree: ProcessTree): Set<number> {
  const running = runningProcesses().filter(({ pid }) => pid !== process.pid);
  const jobOf = variableReader(tree.variable ?? JOB_VARIABLE);
  // A pid is given out again only when its session is empty.
  const isPidReused = tree.hasEnded && running.some(({ pid }) => pid === tree.pid);
  const isMember = (facts: ProcessFacts) =>
    (facts.sessionId === tree.pid && !isPidReused) || belongsTo(tree, facts, jobOf(facts.pid));
  const members = new Set(running.filter(isMember).map(({ pid }) => pid));
  // A set's iterator also visits what is added during the loop, so this reaches every generation.
  for (const member of members) {
    for (const facts of running)
      if (facts.parentPid === member || facts.sessionId === member) members.add(facts.pid);
  }
  return members;
}

const ROUNDS_MAX = 50;

/** Kills a command with all its descendants. They are stopped first, so that none can fork or be orphaned meanwhile. */
export function killTree(tree: ProcessTree): void {
  const stopped = new Set<number>();
  try {
    stopMembers(tree, stopped);
  } catch (error) {
    signalProcess(-tree.pid, "SIGKILL");
    // Inside Seatbelt no process can be listed. What left this group ends with the sandbox.
    if (!ON_MACOS) throw error;
  } finally {
    for (const pid of stopped) signalProcess(pid, "SIGKILL");
  }
}

function stopMembers(tree: ProcessTree, stopped: Set<number>): void {
  for (let round = 0; round < ROUNDS_MAX; round++) {
    const fresh = [...membersOf(tree)].filter((pid) => !stopped.has(pid));
    if (fresh.length === 0) break;
    for (const pid of fresh) {
      signalProcess(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
}
