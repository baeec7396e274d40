import type { ChildProcess, StdioOptions } from "node:child_process";
import { closeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { signalProcess } from "../../base/processes.ts";
import { killTree, type ProcessTree } from "../process-tree.ts";
import type { Answer, Requests } from "../protocol.ts";
import type { Commands } from "./commands.ts";
import { drainedWithin, readPipe } from "./output.ts";

/** With this much unread, the process's pipes are left to fill. */
const UNREAD_BYTES_MAX = 256 * 1024;
/** A smaller chunk counts as this, so that an answer keeps the limit on values. */
const CHUNK_BYTES_MIN = 16;

interface Running {
  child: ChildProcess;
  tree: ProcessTree;
  chunks: Answer<"pull">["chunks"];
  unreadBytes: number;
  exitCode?: number;
  wake(): void;
  resume(): void;
}

/** Commands whose output the host takes as it comes. */
export class Processes {
  readonly #running = new Map<number, Running>();

  constructor(private readonly commands: Commands) {}

  async spawn({ argv, env, cwd, keepsInput, stdin }: Requests["spawn"]): Promise<Answer<"spawn">> {
    const { commands } = this;
    const [out, errors] = commands.pipes.takeTwo({ ahead: true });
    const theirs = [out.writeEnd, errors.writeEnd];
    const start = async () => {
      const input = stdin === undefined ? undefined : commands.openInput(stdin);
      if (input !== undefined) theirs.push(input);
      const stdio: StdioOptions = [input ?? (keepsInput ? "pipe" : "ignore"), out.writeEnd, errors.writeEnd];
      // Another command's orphans are no business of this one's.
      return commands.spawn(argv, { ...commands.env, ...env }, stdio, { cwd, claimsOrphans: false });
    };
    const { child, tree, exited } = await start()
      .catch((error) => {
        theirs.push(out.fd, errors.fd);
        throw error;
      })
      .finally(() => theirs.forEach(closeSync));
    child.stdin?.on("error", () => {});
    const keep = (stream: "stdout" | "stderr") => (bytes: Buffer) => {
      // What a command left running may write on, unheard.
      if (own.exitCode !== undefined) return;
      own.chunks.push({ stream, base64: bytes.toString("base64") });
      own.unreadBytes += Math.max(bytes.length, CHUNK_BYTES_MIN);
      if (own.unreadBytes > UNREAD_BYTES_MAX) for (const { reader } of pipes) reader.pause();
      own.wake();
    };
    // Only now, so that this is done while the program loads.
    const pipes = [readPipe(out.fd, keep("stdout")), readPipe(errors.fd, keep("stderr"))];
    const resume = () => {
      for (const { reader } of pipes) reader.resume();
    };
    const own: Running = { child, tree, chunks: [], unreadBytes: 0, wake: () => {}, resume };
    this.#running.set(tree.pid, own);
    let isDrained = false;
    const drained = Promise.all(pipes.map((pipe) => pipe.drained)).then(() => {
      isDrained = true;
    });
    exited.then(async (exitCode) => {
      // A paused pipe still holds what the command wrote, so waiting goes on for as long as a pipe's worth may.
      for (let pulls = 0; pulls < 2 && !isDrained; pulls++) {
        await drainedWithin(drained);
        while (!isDrained && own.unreadBytes > UNREAD_BYTES_MAX) await sleep(1);
      }
      own.exitCode = exitCode;
      own.wake();
    });
    return { pid: tree.pid };
  }

  /** Waits for output or the end. After the end, the process is forgotten. */
  async pull({ pid }: Requests["pull"]): Promise<Answer<"pull">> {
    const running = this.#find(pid);
    if (running.chunks.length === 0 && running.exitCode === undefined) {
      await new Promise<void>((wake) => Object.assign(running, { wake }));
    }
    const { exitCode } = running;
    const chunks = running.chunks.splice(0);
    running.unreadBytes = 0;
    running.resume();
    if (exitCode !== undefined) this.#running.delete(pid);
    return { chunks, exitCode };
  }

  /** Answers when the process has taken it, so that input cannot pile up here. */
  async feed({ pid, base64, isLast }: Requests["feed"]): Promise<Answer<"feed">> {
    const { stdin } = this.#find(pid).child;
    if (!stdin?.writable) throw Object.assign(new Error("its input is closed"), { code: "EPIPE" });
    await new Promise((resolve) => stdin.write(Buffer.from(base64, "base64"), resolve));
    if (isLast) stdin.end();
    return {};
  }

  stop({ pid, signal }: Requests["stop"]): Answer<"stop"> {
    const { tree } = this.#find(pid);
    if (signal === "SIGKILL") killTree(tree);
    else signalProcess(-pid, signal);
    return {};
  }

  #find(pid: number): Running {
    const running = this.#running.get(pid);
    if (running) return running;
    throw Object.assign(new Error("it has ended"), { code: "ESRCH" });
  }
}
