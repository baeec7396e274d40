import { execFileSync } from "node:child_process";
import { constants, openSync, unlinkSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { newId } from "../../base/ids.ts";
import type { Printed } from "../protocol.ts";

const readBuffer = Buffer.allocUnsafe(256 * 1024);

/** Making a pipe takes a process, so up to this many are made at a time. */
const BATCH = 64;

/** How long to wait for last words when something that the command left running holds its output open. */
const DRAIN_MS = 20;

interface Pipe {
  fd: number;
  writeEnd: number;
}

/** Real pipes: Node gives children sockets, on which `> /dev/stderr` fails. */
export class Pipes {
  /** They have no name, so no command can come between. */
  readonly #spare: Pipe[] = [];
  #batch = 2;

  constructor(
    private readonly fileNamed: (name: string) => string,
    private readonly searchPath: string | undefined,
  ) {}

  takeOne(): Pipe {
    if (this.#spare.length === 0) this.#make(1);
    return this.#spare.pop() as Pipe;
  }

  /** Pipes that are made `ahead` count as scratch files, with which a sandbox is not kept for a workflow's next step. */
  takeTwo({ ahead }: { ahead: boolean }): [Pipe, Pipe] {
    const missing = 2 - this.#spare.length;
    if (missing > 0) {
      this.#make(ahead ? this.#batch : missing);
      if (ahead) this.#batch = Math.min(BATCH, this.#batch * 4);
    }
    return [this.takeOne(), this.takeOne()];
  }

  #make(amount: number): void {
    const paths = Array.from({ length: amount }, () => this.fileNamed(`pipe-${newId()}`));
    execFileSync("mkfifo", ["--", ...paths], {
      env: { PATH: `/usr/bin:/bin:${this.searchPath}` },
      stdio: "ignore",
    });
    for (const path of paths) {
      const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      this.#spare.push({ fd, writeEnd: openSync(path, constants.O_WRONLY) });
      unlinkSync(path);
    }
  }
}

/** Every read lands in one shared buffer, so a flood allocates nothing; `onData` must copy what it keeps. */
export function readPipe(fd: number, onData: (bytes: Buffer) => void) {
  const callback = (length: number) => {
    onData(readBuffer.subarray(0, length));
    return true;
  };
  const options = { fd, readable: true, writable: false, onread: { buffer: readBuffer, callback } };
  const reader = new Socket(options as SocketConstructorOpts).on("error", () => {});
  // Its close follows its end by a turn of the event loop.
  const drained = new Promise((resolve) => reader.on("end", resolve).on("close", resolve));
  return { reader, drained };
}

/** Waits for `drained`, or else for `patienceMs` and then for what the pipes hold by that time to be read. */
export function drainedWithin(drained: Promise<unknown>, patienceMs = DRAIN_MS): Promise<unknown> {
  return Promise.race([drained, sleep(patienceMs).then(() => nextTurn())]);
}

/** Keeps the start and the end of a stream in fixed memory. */
export class HeadAndTail {
  readonly #head: Buffer;
  readonly #tail: Buffer;
  #headLength = 0;
  #tailLength = 0;
  #total = 0;

  constructor(headBytes: number, tailBytes: number) {
    this.#head = Buffer.allocUnsafe(headBytes);
    this.#tail = Buffer.allocUnsafe(tailBytes);
  }

  get bytesCut(): number {
    return this.#total - this.#headLength - this.#tailLength;
  }

  add(bytes: Buffer): void {
    this.#total += bytes.length;
    const taken = bytes.copy(this.#head, this.#headLength);
    this.#headLength += taken;
    const latest = bytes.subarray(Math.max(taken, bytes.length - this.#tail.length));
    const kept = Math.min(this.#tailLength, this.#tail.length - latest.length);
    this.#tail.copyWithin(0, this.#tailLength - kept, this.#tailLength);
    this.#tailLength = kept + latest.copy(this.#tail, kept);
  }

  text(): Printed {
    const head = this.#head.subarray(0, this.#headLength);
    const tail = this.#tail.subarray(0, this.#tailLength);
    if (this.bytesCut === 0) return { head: Buffer.concat([head, tail]).toString(), tail: "", bytesCut: 0 };
    return { head: head.toString(), tail: tail.toString(), bytesCut: this.bytesCut };
  }
}
