import { PassThrough, type Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { explain, PaddockError, RESUME_REMEDY } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { clip } from "../../gateway/clip.ts";
import { parseJson } from "../../models/fields.ts";
import { LastWords } from "../../sandbox/last-words.ts";
import { lineReader } from "../../sandbox/lines.ts";
import { GuestError, type Sandbox } from "../../sandbox/sandbox.ts";

const STDERR_KEPT = { characters: 4000, lines: 8 };
/** What a shell reports of a program that is missing. */
export const NOT_FOUND = 127;
const QUOTED_LENGTH = 200;
/** How long an agent has to save its conversation, and what it left running to let go of its output. */
const GRACE_MS = 2000;

export interface ProcessParts {
  sandbox: Sandbox;
  redactor: Redactor;
  /** The agent's name, at the start of a sentence. */
  title: string;
  /** Ends the turn. */
  fail(reason: PaddockError): void;
}

/** The agent broke its protocol or a limit, which no failure of its model explains. */
export class AgentFault extends PaddockError {}

export function notStarted(
  title: string,
  problem = "it, or a program that it needs, was not found",
): PaddockError {
  const remedy = "A program must be on your PATH or in the project, or in a folder under files.mount.";
  return new PaddockError("failed", `${title} could not start: ${problem}.`, remedy);
}

/** An agent that is running in the sandbox. All that it prints is untrusted input. */
export class AgentProcess {
  readonly stdin: Writable;
  /** Ends soon after the agent does. A driver reads either this or `messages`. */
  readonly stdout = new PassThrough();
  /** Rejects if the agent could not start, or the sandbox was closed. */
  readonly exited: Promise<number>;
  lastHeardAt = Date.now();
  readonly #stderr: LastWords;
  #burstBytes = 0;

  constructor(
    private readonly parts: ProcessParts,
    argv: string[],
    env: Record<string, string>,
  ) {
    const { stdin, stdout, stderr } = parts.sandbox.attached;
    this.stdin = stdin;
    stdout.on("data", (chunk: Buffer) => {
      this.lastHeardAt = Date.now();
      this.#count(chunk.length);
    });
    stdout.pipe(this.stdout, { end: false });
    this.#stderr = new LastWords(stderr, parts.redactor, STDERR_KEPT.characters);
    stderr.on("data", (text: string) => this.#count(Buffer.byteLength(text)));
    const ends = [stdout, stderr].map((stream) => new Promise((ended) => stream.once("end", ended)));
    this.exited = this.#run(argv, env, Promise.all(ends)).finally(() => {
      stdout.unpipe(this.stdout);
      this.stdout.end();
    });
    this.exited.catch((error) => parts.fail(explain(error)));
  }

  send(message: unknown): void {
    this.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** Its output, one JSON object a line, until it ends. Anything else throws. */
  async *messages(): AsyncGenerator<Record<string, unknown>> {
    const lines: string[] = [];
    const read = lineReader(
      LIMITS.agentMessageBytes,
      (line) => lines.push(line),
      () => {
        throw this.fault(`sent a message of more than ${formatBytes(LIMITS.agentMessageBytes)}`);
      },
    );
    const parsed = () => lines.splice(0).filter((line) => line.trim() !== "");
    for await (const chunk of this.stdout.iterator({ destroyOnReturn: false })) {
      read(chunk);
      for (const line of parsed()) yield this.#parse(line);
    }
    read(Buffer.from("\n"));
    for (const line of parsed()) yield this.#parse(line);
  }

  /** Closes its input, and gives it a moment to save its conversation and go. */
  async finish(): Promise<void> {
    this.stdin.end();
    this.stdout.resume();
    await Promise.race([this.exited, sleep(GRACE_MS, undefined, { ref: false })]);
  }

  /** `what` follows the agent's name, as in "reported an error: …". */
  failure(what: string): PaddockError {
    const sentence = `${this.parts.title} ${what.replace(/\.$/, "")}.`;
    return new PaddockError("failed", sentence, RESUME_REMEDY);
  }

  fault(what: string): AgentFault {
    const { kind, message, remedy } = this.failure(what);
    return new AgentFault(kind, message, remedy);
  }

  /** For an agent whose output ended before its turn did. */
  async earlyEnd(): Promise<PaddockError> {
    const exitCode = await this.exited;
    if (exitCode === NOT_FOUND) return notStarted(this.parts.title);
    return this.failure(`ended with exit code ${exitCode} before it had finished`);
  }

  /** The same error, with the agent's last lines of stderr. */
  withLastWords(error: PaddockError): PaddockError {
    const lines = this.#stderr.quote(STDERR_KEPT.lines);
    if (lines === "") return error;
    return new PaddockError(error.kind, `${error.message} Its last lines:${lines}`, error.remedy);
  }

  /** A flood is output with no model call between. */
  noteModelCall(): void {
    this.#burstBytes = 0;
  }

  async #run(argv: string[], env: Record<string, string>, drained: Promise<unknown>): Promise<number> {
    try {
      const { exitCode } = await this.parts.sandbox.request("attach", { argv, env });
      await Promise.race([drained, sleep(GRACE_MS, undefined, { ref: false })]);
      return exitCode;
    } catch (error) {
      if (!(error instanceof GuestError)) throw error;
      const problem = error.code === "ENOENT" ? `there is no ${argv[0]} in the sandbox` : error.message;
      throw notStarted(this.parts.title, problem);
    }
  }

  #count(bytes: number): void {
    this.#burstBytes += bytes;
    if (this.#burstBytes <= LIMITS.agentBurstBytes) return;
    this.parts.fail(this.fault(`flooded its output with more than ${formatBytes(LIMITS.agentBurstBytes)}`));
  }

  #parse(line: string): Record<string, unknown> {
    const message = parseJson(line);
    if (typeof message === "object" && message !== null) return message as Record<string, unknown>;
    const start = clip(this.parts.redactor, line, QUOTED_LENGTH);
    throw this.fault(`printed something other than JSON:\n  ${JSON.stringify(start)}`);
  }
}
