// What `serve` and `worker` share.

import { createWriteStream } from "node:fs";
import type { Writable } from "node:stream";
import { isatty } from "node:tty";
import type { App } from "../app/app.ts";
import type { Settings } from "../app/service/settings.ts";
import { Log } from "../telemetry/log.ts";

const STDERR = 2;
const LAST_OUTPUT_MS = 1000;

/** The process's log, and the app with its warnings sent there. */
export function logging(opened: App, { log_level }: Pick<Settings, "log_level">): { app: App; log: Log } {
  const log = new Log(opened.redactor, log_level, logStream());
  return { app: { ...opened, warn: (message) => log.write("warn", message) }, log };
}

/** Fires when work that is under way has had its time to finish. */
export function drainDeadline({ drain_seconds }: Pick<Settings, "drain_seconds">): AbortSignal {
  return AbortSignal.timeout(Math.ceil(drain_seconds * 1000));
}

/** No reader of the log, and no collector or Temporal that is away, may keep the process. */
export function exitSoon(): void {
  setTimeout(() => process.exit(), LAST_OUTPUT_MS).unref();
}

/** stderr, for a process that must never wait for it. Node's own stream waits for a terminal that is paused. */
function logStream(): Writable {
  return isatty(STDERR) ? createWriteStream("", { fd: STDERR, autoClose: false }) : process.stderr;
}
