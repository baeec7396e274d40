import { errorMessage, PaddockError, withRemedy } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Serial } from "../../base/serial.ts";
import type { EventLog } from "../../events/event-log.ts";
import type { ToolResult } from "../../gate/gate.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { firstLineOf } from "../summary.ts";
import { PluginFault, PluginProcess } from "./process.ts";
import { answerSchema, type Call, type Listing, listingSchema } from "./protocol.ts";

export interface PluginParts {
  name: string;
  /** Starts the host on the plugin's copy. */
  argv: readonly string[];
  open(): Promise<Sandbox>;
  /** Throws a refusal once it has been revoked. */
  requireTrust(): void;
  timeoutSeconds: number;
  log: EventLog;
  signal: AbortSignal;
}

/** A plugin for one turn. It starts at first need, and again at the call after a fault. */
export class Plugin {
  readonly #calls = new Serial();
  #process: PluginProcess | undefined;

  constructor(private readonly parts: PluginParts) {}

  /** Nothing, if it will not start. */
  async list(): Promise<Listing | undefined> {
    try {
      return (await this.#start()).listing;
    } catch (error) {
      await this.#report(error);
      return undefined;
    }
  }

  call(call: Call): Promise<ToolResult> {
    return this.#calls.run("", async () => {
      try {
        this.parts.requireTrust();
        const process = this.#process ?? (await this.#start()).process;
        const { ok, text } = await process.hear(answerSchema, this.parts.timeoutSeconds, call);
        if (ok) return { outcome: "done", output: text || "(no output)", summary: "" };
        return { outcome: "failed", output: text, summary: firstLineOf(text, this.parts.log.redactor) };
      } catch (error) {
        return this.#report(error);
      }
    });
  }

  async #start() {
    const { open, argv, timeoutSeconds, log } = this.parts;
    const annex = await open().catch((error) => {
      throw new PluginFault("could not be given a sandbox", `\n  ${errorMessage(error)}`);
    });
    const process = new PluginProcess(annex, argv, log.redactor);
    this.#process = process;
    const seconds = Math.max(timeoutSeconds, LIMITS.pluginStartSeconds);
    return { process, listing: await process.hear(listingSchema, seconds) };
  }

  /** What it printed is for the user alone. */
  async #report(error: unknown): Promise<ToolResult> {
    const { name, log, signal } = this.parts;
    await this.#process?.close();
    this.#process = undefined;
    signal.throwIfAborted();
    if (error instanceof PaddockError) {
      log.warn(withRemedy(error));
      return {
        outcome: "denied",
        output: `The user no longer trusts the plugin ${name}.`,
        summary: "revoked",
      };
    }
    if (!(error instanceof PluginFault)) throw error;
    const output = `The plugin ${name} ${error.message}.`;
    log.warn(error.lastWords ? `${output} Its last lines:${error.lastWords}` : output);
    return { outcome: "failed", output, summary: error.message };
  }
}
