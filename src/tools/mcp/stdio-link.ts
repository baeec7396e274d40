import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { deserializeMessage, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { LastWords } from "../../sandbox/last-words.ts";
import { lineSplitter } from "../../sandbox/lines.ts";
import { GuestError, type Sandbox } from "../../sandbox/sandbox.ts";
import { type CurrentRequest, Fault, type Link, tooLong } from "./link.ts";

const DRAIN_MS = 200;
/** For a server to hear of a cancel, or save its state, once its input has ended. */
const GRACE_MS = 200;

export interface StdioParts {
  annex: Sandbox;
  command: readonly string[];
  root: string | undefined;
  redactor: Redactor;
  current: CurrentRequest;
}

/** A server in an annex. The SDK's own transport would start it on the host, and buffer without a limit. */
export class StdioLink implements Link {
  readonly root: string | undefined;
  readonly transport: Transport = {
    start: async () => this.#start(),
    send: async (message) => this.#send(serializeMessage(message)),
    close: async () => this.transport.onclose?.(),
  };
  ending: Fault | undefined;
  readonly #stderr: LastWords;
  #exited: Promise<void> | undefined;

  constructor(private readonly parts: StdioParts) {
    this.root = parts.root;
    this.#stderr = new LastWords(parts.annex.attached.stderr, parts.redactor, LIMITS.mcpStderrCharacters);
  }

  lastWords({ isOver }: { isOver: boolean }): string {
    if (isOver) this.#stderr.end();
    return this.#stderr.text.trim();
  }

  async close(): Promise<void> {
    const { annex } = this.parts;
    annex.attached.stdin.end();
    await Promise.race([this.#exited, sleep(GRACE_MS, undefined, { ref: false })]);
    await annex.close();
  }

  #start(): void {
    const { annex, command, current } = this.parts;
    const { stdout, stderr } = annex.attached;
    const onOverflow = (head: Buffer) => current()?.abort(tooLong(head));
    stdout.on(
      "data",
      lineSplitter(LIMITS.fetchBytes, (line) => this.#receive(line.toString()), onOverflow),
    );

    const drained = Promise.allSettled([once(stdout, "end"), once(stderr, "end")]);
    this.#exited = annex
      .request("attach", { argv: [...command], env: annex.env })
      .then(({ exitCode }) => `ended with code ${exitCode}`, whyNotRun(command))
      .then(async (what) => {
        await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
        this.#stderr.end();
        this.#end(what);
      });
  }

  #send(line: string): void {
    const { stdin } = this.parts.annex.attached;
    if (stdin.writableLength > LIMITS.mcpUnreadBytes) this.#end("stopped reading its input");
    else stdin.write(line);
  }

  #receive(line: string): void {
    if (!/^\s*\{/.test(line)) return;
    try {
      this.transport.onmessage?.(deserializeMessage(line));
    } catch {
      // Many servers print banners and logs here.
    }
  }

  #end(what: string): void {
    this.ending ??= new Fault(what, { isFatal: true });
    this.parts.current()?.abort(this.ending);
  }
}

function whyNotRun([program]: readonly string[]) {
  return (error: unknown): string => {
    if (!(error instanceof GuestError)) return `lost its sandbox (${errorMessage(error)})`;
    if (error.code !== "ENOENT") return `could not be run (${error.message})`;
    return `could not be run, since its sandbox has no ${program}. Check the name, or show it with files.mount`;
  };
}
