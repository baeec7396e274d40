import { readdirSync, readFileSync } from "node:fs";

const SAMPLE_EVERY_MS = 5;

/** A process may end between any two reads. */
function unlessEnded(read, otherwise) {
  try {
    return read();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return otherwise;
    throw error;
  }
}

function readProc(pid, file) {
  return unlessEnded(() => readFileSync(`/proc/${pid}/${file}`, "utf8"), "");
}

export function descendantsOf(pid) {
  const threads = unlessEnded(() => readdirSync(`/proc/${pid}/task`), []);
  const children = threads.flatMap((thread) => readProc(pid, `task/${thread}/children`).match(/\d+/g) ?? []);
  return children.flatMap((child) => [Number(child), ...descendantsOf(child)]);
}

export function argvOf(pid) {
  return readProc(pid, "cmdline").split("\0");
}

/** The kernel's own high-water mark, so a peak between two samples still counts. It is 0 once the process ends. */
export function peakResidentMb(pid) {
  const kibibytes = /^VmHWM:\s+(\d+) kB/m.exec(readProc(pid, "status"))?.[1] ?? 0;
  return (Number(kibibytes) * 1024) / 1e6;
}

/** The proportional set size of a server and of its sandboxes: a page that several processes share counts once. */
export function proportionalMb(server) {
  const kibibytesOf = (pid) => Number(/^Pss:\s+(\d+) kB/m.exec(readProc(pid, "smaps_rollup"))?.[1] ?? 0);
  const sumOf = (pids) => pids.reduce((sum, pid) => sum + (kibibytesOf(pid) * 1024) / 1e6, 0);
  return { server: sumOf([server]), sandboxes: sumOf(descendantsOf(server)) };
}

export function frozenGuestsOf(server) {
  return descendantsOf(server).filter((pid) => readProc(pid, "stat").includes(" (paddock-guest) T "));
}

/** Calls `sample` with the process's id for as long as `run` takes. `run` is given an `onSpawn`. */
export async function whileSampling(sample, run) {
  let timer;
  try {
    return await run((pid) => {
      timer = setInterval(sample, SAMPLE_EVERY_MS, pid);
    });
  } finally {
    clearInterval(timer);
  }
}
