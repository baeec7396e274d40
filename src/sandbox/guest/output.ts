import { execFileSync } from "node:child_process";
import { constants, openSync, unlinkSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";

const readBuffer = Buffer.allocUnsafe(256 * 1024);

/**
 * A real pipe: Node gives children sockets, on which `> /dev/stderr` fails. Every read lands in one shared
 * buffer, so a flood of output allocates nothing; `onData` must copy what it keeps.
 */
export function openPipe(path: string, searchPath: string | undefined, onData: (bytes: Buffer) => void) {
  execFileSync("mkfifo", ["--", path], { env: { PATH: `/usr/bin:/bin:${searchPath}` }, stdio: "ignore" });
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writeEnd = openSync(path, constants.O_WRONLY);
  unlinkSync(path);
  const callback = (length: number) => {
    onData(readBuffer.subarray(0, length));
    return true;
  };
  const options = { fd, readable: true, writable: false, onread: { buffer: readBuffer, callback } };
  const reader = new Socket(options as SocketConstructorOpts).on("error", () => {});
  return { reader, writeEnd };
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

  text(): { head: string; tail: string; bytesCut: number } {
    const head = this.#head.subarray(0, this.#headLength);
    const tail = this.#tail.subarray(0, this.#tailLength);
    if (this.bytesCut === 0) return { head: Buffer.concat([head, tail]).toString(), tail: "", bytesCut: 0 };
    return { head: head.toString(), tail: tail.toString(), bytesCut: this.bytesCut };
  }
}
