import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

const TIMEOUT_SECONDS = 120;

const interrupter = new AbortController();
for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupter.abort());
/** Ctrl-C unwinds the measure instead of ending the process, so that its scratch state is removed. */
export const interruption = interrupter.signal;

export function runNode(args, options) {
  return runProgram(process.execPath, args, options);
}

/**
 * Runs a program to its end, with its output going to /dev/null or to the descriptor `output`, and throws on an
 * unexpected exit code. The times are those of `performance.now()`.
 */
export async function runProgram(program, args, { cwd, env, input, output, exitCode = 0, onSpawn }) {
  interruption.throwIfAborted();
  const startedAt = performance.now();
  const child = spawn(program, args, {
    cwd,
    env,
    detached: true,
    stdio: [input === undefined ? "ignore" : "pipe", output ?? "ignore", "pipe"],
  });
  child.stdin?.on("error", () => {}).end(input);
  await once(child, "spawn");
  onSpawn?.(child.pid);
  const printed = text(child.stderr);

  const stop = () => killGroup(child.pid);
  const timer = setTimeout(stop, TIMEOUT_SECONDS * 1000);
  interruption.addEventListener("abort", stop);
  const [code, signal] = await once(child, "exit");
  const endedAt = performance.now();
  clearTimeout(timer);
  interruption.removeEventListener("abort", stop);
  // A straggler would take time from the next contender.
  stop();

  const stderr = await printed;
  if (endedAt - startedAt >= TIMEOUT_SECONDS * 1000) throw new Error(`It ran for over ${TIMEOUT_SECONDS} s.`);
  if (code !== exitCode) {
    throw new Error(`It ended with ${signal ?? code} instead of ${exitCode}: ${stderr.trim().slice(-600)}`);
  }
  return { startedAt, endedAt, stderr };
}

function killGroup(pid) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
