import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { childrenOf, processFacts, signalProcess } from "../../base/processes.ts";
import {
  ATTACHED_FD,
  attachedSlots,
  type SandboxProcess,
  type SandboxSpec,
  START_TIMEOUT_MS,
} from "../backend.ts";
import { exitCodeOf } from "../exit-code.ts";
import { HANDSHAKE_FD, launcher, launcherSlots } from "../launcher.ts";
import { bubblewrapArguments } from "./arguments.ts";
import { explainFailure } from "./refusals.ts";
import { coveringStrays } from "./strays.ts";

function channel(child: ChildProcess, fd: number): Duplex {
  // A write fails only when bubblewrap has died, which its exit reports.
  return (child.stdio[fd] as Duplex).on("error", () => {});
}

/**
 * `--die-with-parent` is not armed for the first few milliseconds, so the command waits for a go-ahead that
 * a dead Paddock cannot give.
 */
export async function launch(
  program: string,
  spec: SandboxSpec,
  argv: readonly string[],
  stdio: "pipe" | "inherit",
  argumentsOf = bubblewrapArguments,
): Promise<SandboxProcess> {
  const attached = attachedSlots(spec);
  const firstFeed = ATTACHED_FD + attached.length;
  const feeds: Array<string | Buffer> = [];
  const feed = (content: string | Buffer) => String(firstFeed + feeds.push(content) - 1);
  // On a descriptor, the arguments and the variables among them stay out of the host's process list.
  const options = argumentsOf(spec, feed);
  const ipc = spec.channel ? "ipc" : "ignore";
  const [first = program, ...leading] = [...(spec.wrapper ?? []), program];
  const child = spawn(
    first,
    [...leading, "--args", feed(`${options.join("\0")}\0`), "--", ...launcher(stdio), ...argv],
    {
      // Bubblewrap is process 1 inside, where anything may read its environment.
      env: {},
      detached: true,
      stdio: coveringStrays([...launcherSlots(stdio), ipc, ...attached, ...feeds.map(() => "pipe" as const)]),
    },
  );
  await once(child, "spawn");
  const ended = once(child, "exit").then(([code, signal]) => exitCodeOf(code, signal));
  for (const [index, content] of feeds.entries()) {
    channel(child, firstFeed + index)
      .end(content)
      .resume();
  }

  await whenReady(child);
  // Not from `--info-fd`: if Paddock died, that write would kill bubblewrap and strand its half-made child.
  const [init] = childrenOf(child.pid as number);
  if (!init) throw explainFailure("");
  const initPid = init.pid;
  const isAlive = () => processFacts(initPid)?.startedAt === init.startedAt;
  channel(child, HANDSHAKE_FD).end("\n");
  return {
    child,
    init,
    // Bubblewrap returns with the command. Its process 1 outlives that, until the last straggler is dead.
    exited: ended.then(async (code) => {
      while (isAlive()) await sleep(1);
      return code;
    }),
    signal(signal) {
      if (isAlive()) signalProcess(-initPid, signal);
    },
    kill() {
      if (isAlive()) signalProcess(initPid, "SIGKILL");
    },
  };
}

/** Waits for the launcher inside to report. */
function whenReady(child: ChildProcess): Promise<unknown> {
  let stderr = "";
  child.stderr?.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-2000);
  });
  const timer = setTimeout(() => child.kill("SIGKILL"), START_TIMEOUT_MS);
  return new Promise((resolve, reject) => {
    channel(child, HANDSHAKE_FD).once("data", resolve);
    child.once("close", () => reject(explainFailure(stderr)));
  }).finally(() => clearTimeout(timer));
}
