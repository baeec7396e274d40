import { LIMITS } from "../../base/limits.ts";
import type { Api, Body, Result } from "../api.ts";

/** If a listener throws, the wait rejects with its error, and a command that was started with it is killed. */
export interface Listeners {
  onStdout?(text: string): void;
  onStderr?(text: string): void;
  /** Kills the command, and rejects the wait for it. */
  signal?: AbortSignal;
}

export interface ExecResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
  /** Some output is not in these. The listeners of a command in the foreground get all of it. */
  truncated: boolean;
}

type Page = Result<"readProcess">;

/** A command in a sandbox. */
export class Process {
  readonly #api: Api;
  readonly #params: { id: string; pid: string };
  readonly #listeners: Listeners;
  readonly #first: Page | undefined;
  #result: Promise<ExecResult> | undefined;
  #hasListenerThrown = false;

  constructor(
    api: Api,
    id: string,
    readonly pid: number,
    listeners: Listeners,
    first?: Page,
  ) {
    this.#api = api;
    this.#params = { id, pid: String(pid) };
    this.#listeners = listeners;
    this.#first = first;
    // Its failure is for whoever waits.
    if (listeners.onStdout || listeners.onStderr || listeners.signal) this.wait().catch(() => {});
  }

  wait(): Promise<ExecResult> {
    this.#result ??= this.#readAll().catch(async (error) => {
      const isAbandoned = this.#hasListenerThrown && this.#first !== undefined;
      if (isAbandoned || this.#listeners.signal?.aborted) await this.kill().catch(() => {});
      throw error;
    });
    return this.#result;
  }

  /** For one that was started with `keepStdin`. */
  write(data: string | Uint8Array): Promise<void> {
    return this.#call("writeProcess", { base64: Buffer.from(data).toString("base64") });
  }

  closeStdin(): Promise<void> {
    return this.#call("writeProcess", { close: true });
  }

  /** SIGKILL ends all that it started. Any other signal goes to its process group. */
  kill(signal: Body<"signalProcess">["signal"] = "SIGKILL"): Promise<void> {
    return this.#call("signalProcess", { signal });
  }

  #call<Name extends "writeProcess" | "signalProcess">(name: Name, body: Body<Name>): Promise<void> {
    return this.#api.call(name, { params: this.#params as never, body });
  }

  #tell(listener: Listeners["onStdout"], text: string): void {
    try {
      listener?.(text);
    } catch (error) {
      this.#hasListenerThrown = true;
      throw error;
    }
  }

  async #readAll(): Promise<ExecResult> {
    const { onStdout, onStderr, signal } = this.#listeners;
    const streams = {
      stdout: { decoder: new TextDecoder("utf-8", { ignoreBOM: true }), text: "", listener: onStdout },
      stderr: { decoder: new TextDecoder("utf-8", { ignoreBOM: true }), text: "", listener: onStderr },
    };
    let truncated = false;
    const take = (stream: (typeof streams)["stdout"], bytes?: Uint8Array) => {
      const text = stream.decoder.decode(bytes, { stream: bytes !== undefined });
      if (text !== "") this.#tell(stream.listener, text);
      const room = LIMITS.sandboxResultCharacters - stream.text.length;
      truncated ||= text.length > room;
      stream.text += text.slice(0, room);
    };
    const watch = this.#first === undefined;
    const read = (after: number) =>
      this.#api.call("readProcess", { params: this.#params as never, query: { after, watch }, signal });
    for (let page = this.#first ?? (await read(0)); ; page = await read(page.next)) {
      truncated ||= page.dropped;
      for (const { stream, base64 } of page.chunks) take(streams[stream], Buffer.from(base64, "base64"));
      if (page.exitCode === null) continue;
      for (const stream of Object.values(streams)) take(stream);
      const { exitCode, timedOut } = page;
      return { exitCode, stdout: streams.stdout.text, stderr: streams.stderr.text, timedOut, truncated };
    }
  }
}
