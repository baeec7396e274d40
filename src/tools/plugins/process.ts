import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type * as z from "zod";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { LastWords } from "../../sandbox/last-words.ts";
import { lineReader } from "../../sandbox/lines.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Call } from "./protocol.ts";

const STDERR_KEPT = { characters: 4000, lines: 12 };
/** How long to wait for the last words of one that has ended. */
const DRAIN_MS = 200;
/** Moves the channel out of the way, so that nothing which the plugin or its children print can enter it. */
const OWN_CHANNEL = 'exec "$@" 3<&0 4>&1 </dev/null 1>&2';

/** The message goes on from the plugin's name. */
export class PluginFault extends Error {
  constructor(
    what: string,
    readonly lastWords = "",
  ) {
    super(what);
  }
}

/** A plugin's host, running in an annex. It is asked one thing at a time, and its first fault ends it. */
export class PluginProcess {
  #waiting: { resolve(line: string): void; reject(fault: PluginFault): void } | undefined;
  #fault: PluginFault | undefined;
  readonly #stderr: LastWords;

  constructor(
    private readonly annex: Sandbox,
    argv: readonly string[],
    redactor: Redactor,
  ) {
    const { stdout, stderr } = annex.attached;
    this.#stderr = new LastWords(stderr, redactor, STDERR_KEPT.characters);
    const onOverflow = () => this.#fail(`sent more than ${formatBytes(LIMITS.pluginMessageBytes)} at once`);
    stdout.on(
      "data",
      lineReader(LIMITS.pluginMessageBytes, (line) => this.#receive(line), onOverflow),
    );
    const drained = once(stderr, "end").catch(() => {});
    annex
      .request("attach", { argv: ["/bin/sh", "-c", OWN_CHANNEL, "sh", ...argv], env: annex.env })
      .then(
        ({ exitCode }) => `ended with exit code ${exitCode}`,
        () => "lost its sandbox",
      )
      .then(async (what) => {
        await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
        this.#fail(what);
      });
  }

  /** Its next message, which answers `call` if there is one. */
  async hear<T>(schema: z.ZodType<T>, timeoutSeconds: number, call?: Call): Promise<T> {
    if (this.#fault) throw this.#fault;
    const hung = () => this.#fail(`gave no answer in ${timeoutSeconds} s, and was killed`);
    const timer = setTimeout(hung, timeoutSeconds * 1000);
    const line = await new Promise<string>((resolve, reject) => {
      this.#waiting = { resolve, reject };
      if (call) this.annex.attached.stdin.write(`${JSON.stringify(call)}\n`);
    }).finally(() => clearTimeout(timer));
    const parsed = schema.safeParse(this.#parse(line));
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    const subject = call ? "answer" : "list of tools";
    throw this.#fail(
      `gave an invalid ${subject} (${[issue?.path.join("."), issue?.message].filter(Boolean).join(": ")})`,
    );
  }

  /** Ends it, with all that it started. */
  close(): Promise<void> {
    return this.annex.close();
  }

  #parse(line: string): unknown {
    try {
      return JSON.parse(line);
    } catch {
      throw this.#fail("sent something other than JSON");
    }
  }

  #receive(line: string): void {
    if (this.#waiting) this.#waiting.resolve(line);
    else this.#fail("spoke out of turn");
    this.#waiting = undefined;
  }

  #fail(what: string): PluginFault {
    this.#fault ??= new PluginFault(what, this.#stderr.quote(STDERR_KEPT.lines));
    this.#waiting?.reject(this.#fault);
    return this.#fault;
  }
}
