import { createWriteStream } from "node:fs";
import type { Writable } from "node:stream";
import { isatty } from "node:tty";

const STDERR = 2;

/** stderr, for a process that must never wait for it. Node's own stream waits for a terminal that is paused. */
export function logStream(): Writable {
  return isatty(STDERR) ? createWriteStream("", { fd: STDERR, autoClose: false }) : process.stderr;
}
