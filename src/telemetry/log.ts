import type { Writable } from "node:stream";
import pino from "pino";
import { LIMITS } from "../base/limits.ts";
import type { Redactor } from "../base/redactor.ts";
import { cleanFields, type Fields } from "./fields.ts";
import type { LogLevel } from "./log-levels.ts";

/** One JSON object a line. It never waits for its reader: lines that would pile up are dropped, and counted. */
export class Log {
  readonly #logger: pino.Logger;
  #dropped = 0;
  #isClosed = false;

  constructor(
    private readonly redactor: Redactor,
    level: LogLevel,
    private readonly stream: Writable,
  ) {
    const options: pino.LoggerOptions = {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    };
    this.#logger = pino(options, { write: (line) => this.#send(line) });
    stream.on("drain", () => this.#admitLoss());
    stream.on("error", () => {
      this.#isClosed = true;
    });
  }

  /** A line about a turn gives that turn's redactor. */
  write(
    level: Exclude<LogLevel, "silent">,
    msg: string,
    fields: Fields = {},
    redactor = this.redactor,
  ): void {
    if (this.#isClosed || !this.#logger.isLevelEnabled(level)) return;
    this.#logger[level](cleanFields(redactor, { msg, ...fields }, LIMITS.logTextCharacters));
  }

  #send(line: string): void {
    if (this.stream.writableLength < LIMITS.logBacklogBytes) this.stream.write(line);
    else this.#dropped++;
  }

  #admitLoss(): void {
    const lines = this.#dropped;
    this.#dropped = 0;
    if (lines > 0) this.write("error", "log lines dropped", { lines });
  }
}
