import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type ProcessFacts, processFacts, signalProcess } from "../base/processes.ts";

const STOP_TIMEOUT_MS = 2000;

/** A sandbox whose only processes, its init and its guest, are stopped. All of it is judged from the host. */
export class Freeze {
  private constructor(private readonly stopped: readonly ProcessFacts[]) {}

  /** Gives nothing if anything else lives in the sandbox. It may be left stopped, so the caller must kill it. */
  static async of(init: ProcessFacts): Promise<Freeze | undefined> {
    const [guest, ...others] = childrenIn(init.pid) ?? [];
    if (guest === undefined || others.length > 0) return undefined;
    if (processFacts(init.pid)?.startedAt !== init.startedAt) return undefined;
    const pids = [init.pid, guest];
    for (const pid of pids) signalProcess(pid, "SIGSTOP");
    const deadline = Date.now() + STOP_TIMEOUT_MS;
    while (!pids.every(hasStopped)) {
      if (Date.now() > deadline || !pids.every((pid) => processFacts(pid))) return undefined;
      await sleep(1);
    }
    // Neither can fork or reap now, and any other process would descend from one of them.
    const isAlone = childrenIn(init.pid)?.join() === String(guest) && childrenIn(guest)?.length === 0;
    const stopped = pids.flatMap((pid) => processFacts(pid) ?? []);
    return isAlone && stopped.length === pids.length ? new Freeze(stopped) : undefined;
  }

  /** Whether both are still there, and neither has been seen to run. */
  get holds(): boolean {
    return this.stopped.every(({ pid, startedAt, cpuTicks }) => {
      const now = processFacts(pid);
      return now?.isStopped && now.startedAt === startedAt && now.cpuTicks === cpuTicks;
    });
  }

  thaw(): void {
    for (const { pid } of this.stopped) signalProcess(pid, "SIGCONT");
  }
}

function threadsOf(pid: number): number[] | undefined {
  try {
    return readdirSync(`/proc/${pid}/task`).map(Number);
  } catch {
    return undefined;
  }
}

function hasStopped(pid: number): boolean {
  return threadsOf(pid)?.every((thread) => processFacts(thread, `/proc/${pid}/task`)?.isStopped) ?? false;
}

/** Those of every thread, and zombies too, whose other threads may be running. Nothing if the kernel keeps no list. */
function childrenIn(pid: number): number[] | undefined {
  const listOf = (thread: number) => readFileSync(`/proc/${pid}/task/${thread}/children`, "latin1");
  try {
    return threadsOf(pid)?.flatMap((thread) => listOf(thread).match(/\d+/g)?.map(Number) ?? []);
  } catch {
    return undefined;
  }
}
