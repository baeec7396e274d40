import { type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../../base/ids.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { processFacts, signalProcess } from "../../base/processes.ts";
import { ATTACHED_FD } from "../backend.ts";
import { exitCodeOf } from "../exit-code.ts";
import { JOB_VARIABLE, killTree, type ProcessTree } from "../process-tree.ts";
import type { Answer, Requests } from "../protocol.ts";
import { asExpendable } from "../resources/expendable.ts";
import { drainedWithin, HeadAndTail, Pipes, readPipe } from "./output.ts";

/** A script's output is waited for longer: it is data, and may pass through a `tee` that the script did not wait for. */
const SCRIPT_DRAIN_MS = 500;

interface SpawnOptions {
  cwd?: string;
  owner?: string;
  /** Whether a later orphan of no known job counts as its own. */
  claimsOrphans?: boolean;
}

export class Commands {
  readonly #folder: string;
  readonly #trees: ProcessTree[] = [];
  readonly #owned = new Map<string, ProcessTree[]>();
  readonly pipes: Pipes;
  #started = 0;
  #backgroundJobs = 0;
  #attached: ProcessTree | undefined;

  constructor(private readonly settings: Requests["start"]) {
    this.#folder = join(settings.scratch, `paddock-${newId(6)}`);
    this.pipes = new Pipes((name) => this.#file(name), settings.env.PATH);
  }

  get env(): Record<string, string> {
    return this.settings.env;
  }

  async run(request: Requests["run"]): Promise<Answer<"run">> {
    const headBytes = request.stopWhenFull ? request.outputBytesMax : Math.floor(request.outputBytesMax / 3);
    const output = new HeadAndTail(headBytes, request.outputBytesMax - headBytes);
    const { tree, exited, drained, reader } = await this.#start(request, (bytes) => {
      output.add(bytes);
      if (request.stopWhenFull && output.bytesCut > 0) reader.destroy();
    });
    const ending = await endWithin(tree, exited, request.timeoutMs);
    await drainedWithin(drained);
    return { ...ending, ...output.text() };
  }

  async script({ argv, env, stdin = "", timeoutMs }: Requests["script"]): Promise<Answer<"script">> {
    const stdout = new HeadAndTail(LIMITS.stepStdoutBytes, 0);
    const stderr = new HeadAndTail(LIMITS.stepStderrBytes / 2, LIMITS.stepStderrBytes / 2);
    const input = this.openInput(stdin);
    let running: ProcessTree | undefined;
    const [outPipe, errorPipe] = this.pipes.takeTwo({ ahead: false });
    const out = readPipe(outPipe.fd, (bytes) => {
      stdout.add(bytes);
      if (stdout.bytesCut === 0) return;
      out.reader.destroy();
      if (running) killTree(running);
    });
    const errors = readPipe(errorPipe.fd, (bytes) => stderr.add(bytes));
    // It must find the scratch folders as a new sandbox has them.
    rmSync(this.#folder, { recursive: true, force: true });
    const streams = [input, outPipe.writeEnd, errorPipe.writeEnd];
    const spawning = this.spawn(argv, { ...this.settings.env, ...env }, streams);
    const { tree, exited } = await spawning.finally(() => streams.forEach(closeSync));
    running = tree;
    const ending = await endWithin(tree, exited, timeoutMs);
    await drainedWithin(Promise.all([out.drained, errors.drained]), SCRIPT_DRAIN_MS);
    return { ...ending, stdout: stdout.text(), stderr: stderr.text() };
  }

  async background(request: Requests["background"]): Promise<Answer<"background">> {
    if (this.#backgroundJobs >= LIMITS.backgroundJobs) {
      throw new Error(`${LIMITS.backgroundJobs} background jobs are running already; stop one first`);
    }
    const logFile = this.#file(`job-${++this.#started}.log`);
    writeFileSync(logFile, "");
    const append = boundedLog(logFile);
    const { tree, exited, drained } = await this.#start(request, append);
    this.#backgroundJobs++;
    exited.then(async (exitCode) => {
      this.#backgroundJobs--;
      await drainedWithin(drained);
      append(Buffer.from(`\n[exited with code ${exitCode}]\n`));
    });
    return { pid: tree.pid, logFile };
  }

  async attach({ argv, env }: Requests["attach"]): Promise<Answer<"attach">> {
    const streams = [ATTACHED_FD, ATTACHED_FD + 1, ATTACHED_FD + 2];
    const { tree, exited } = await this.spawn(argv, env, streams).finally(() => streams.forEach(closeSync));
    this.#attached = tree;
    return { exitCode: await exited };
  }

  signal({ signal }: Requests["signal"]): Answer<"signal"> {
    if (this.#attached) signalProcess(-this.#attached.pid, signal);
    return {};
  }

  evict({ owner }: Requests["evict"]): Answer<"evict"> {
    // Another's orphans are spared.
    for (const tree of this.#owned.get(owner) ?? []) killTree({ ...tree, orphansSince: undefined });
    this.#owned.delete(owner);
    return {};
  }

  /** The end of a process namespace takes everything with it. Without one, the guest must clear up. */
  close(): void {
    if (this.settings.isolated) return;
    for (const tree of this.#trees) killTree(tree);
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #file(name: string): string {
    // Made each time, since a command may have removed it.
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return join(this.#folder, name);
  }

  /** A file, since Node would give the child a socket, on which `/dev/stdin` fails. */
  openInput(text: string): number {
    const file = this.#file("stdin");
    writeFileSync(file, text);
    const descriptor = openSync(file, "r");
    rmSync(file);
    return descriptor;
  }

  async #start({ argv, stdin, owner }: Requests["background"], onOutput: (bytes: Buffer) => void) {
    const { env } = this.settings;
    const { fd, writeEnd } = this.pipes.takeOne();
    const { reader, drained } = readPipe(fd, onOutput);
    try {
      const stdio: StdioOptions = [stdin === undefined ? "ignore" : "pipe", writeEnd, writeEnd];
      const { child, tree, exited } = await this.spawn(argv, env, stdio, { owner });
      child.stdin?.on("error", () => {}).end(stdin);
      return { tree, exited, drained, reader };
    } finally {
      closeSync(writeEnd);
    }
  }

  async spawn(
    [program = "", ...args]: string[],
    env: Record<string, string>,
    stdio: StdioOptions,
    { cwd = this.settings.cwd, owner, claimsOrphans = true }: SpawnOptions = {},
  ) {
    const { isolated } = this.settings;
    const job = newId();
    const child = asExpendable(() =>
      spawn(program, args, { cwd, env: { ...env, [JOB_VARIABLE]: job }, stdio, detached: true }),
    );
    const { pid } = child;
    if (pid === undefined) throw (await once(child, "error"))[0];
    const orphansSince = isolated && claimsOrphans ? processFacts(pid)?.startedAt : undefined;
    const tree: ProcessTree = { pid, job, orphansSince };
    if (!isolated) this.#trees.push(tree);
    if (owner) this.#owned.set(owner, [...(this.#owned.get(owner) ?? []), tree]);
    const exited = new Promise<number>((resolve) => {
      child.on("exit", (code, signal) => {
        tree.hasEnded = true;
        resolve(exitCodeOf(code, signal));
      });
    });
    return { child, tree, exited };
  }
}

async function endWithin(tree: ProcessTree, exited: Promise<number>, timeoutMs: number | undefined) {
  let timedOut = false;
  const kill = () => {
    timedOut = true;
    killTree(tree);
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(kill, timeoutMs);
  const exitCode = await exited;
  clearTimeout(timer);
  return { exitCode, timedOut };
}

/** Appends to a file, and starts it afresh each time that it reaches the limit. */
function boundedLog(file: string): (bytes: Buffer) => void {
  let size = 0;
  return (bytes) => {
    try {
      if (size + bytes.length > LIMITS.jobLogBytes) {
        writeFileSync(file, `[earlier output dropped: this log keeps ${formatBytes(LIMITS.jobLogBytes)}]\n`);
        size = 0;
      }
      appendFileSync(file, bytes);
      size += bytes.length;
    } catch {
      // A command removed the folder or filled it. The job goes on without its log.
    }
  };
}
