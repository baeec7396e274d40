import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
} from "@modelcontextprotocol/client";
import type * as z from "zod";
import { version } from "../../../package.json";
import { errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Refusal } from "../../gateway/refusal.ts";
import { type CurrentRequest, Fault, type Link } from "./link.ts";

const CORRECTABLE: number[] = [ProtocolErrorCode.InvalidParams, ProtocolErrorCode.MethodNotFound];
/** Beyond any limit of ours, so that the SDK's own clock never runs out. */
const NEVER_MS = 2 ** 31 - 1;

/** One run of a server. It is asked one thing at a time, so a message too long to read can be for only one. */
export class Connection {
  #current: AbortController | undefined;
  #client: Client | undefined;
  #link: Link | undefined;

  constructor(
    private readonly seconds: number,
    private readonly signal: AbortSignal,
  ) {}

  get link(): Link | undefined {
    return this.#link;
  }

  /** Declares neither sampling nor elicitation, so the SDK refuses both. */
  async open(makeLink: (current: CurrentRequest) => Promise<Link>) {
    const link = await makeLink(() => this.#current);
    this.#link = link;
    const { root } = link;
    const client = new Client({ name: "paddock", version }, { capabilities: root ? { roots: {} } : {} });
    this.#client = client;
    if (root) {
      const roots = [{ uri: pathToFileURL(root).href, name: basename(root) }];
      client.setRequestHandler("roots/list", () => ({ roots }));
    }
    await this.#timed(({ signal, timeout }) => client.connect(link.transport, { signal, timeout }));
    return {
      instructions: client.getInstructions(),
      hasTools: Boolean(client.getServerCapabilities()?.tools),
    };
  }

  /** The SDK's own methods would refuse a whole list for one bad tool, and run a server's patterns unbounded. */
  request<Result>(
    method: string,
    params: Record<string, unknown>,
    schema: z.ZodType<Result>,
  ): Promise<Result> {
    return this.#timed((options) => (this.#client as Client).request({ method, params }, schema, options));
  }

  async close(): Promise<void> {
    this.#current?.abort(new Fault("was stopped"));
    await this.#link?.close();
    await this.#client?.close();
  }

  /** Fails with a `Fault`, unless the turn was stopped. */
  async #timed<Result>(ask: (options: RequestOptions) => Promise<Result>): Promise<Result> {
    const request = new AbortController();
    const stop = () => request.abort(new Fault("was stopped"));
    const after = (seconds: number, what: string) =>
      setTimeout(() => request.abort(new Fault(`${what} ${seconds} s`, { isTimeout: true })), seconds * 1000);
    const timers: NodeJS.Timeout[] = [];
    try {
      await this.#link?.prepare?.();
      this.signal.throwIfAborted();
      if (this.#link?.ending) throw this.#link.ending;
      this.signal.addEventListener("abort", stop);
      this.#current = request;
      const silence = after(this.seconds, "did not answer within");
      timers.push(silence, after(Math.max(this.seconds, LIMITS.mcpCallSeconds), "had not finished after"));
      const asking = ask({ signal: request.signal, timeout: NEVER_MS, onprogress: () => silence.refresh() });
      // The handshake's last step heeds no signal.
      const aborted = new Promise<never>((_, reject) => {
        request.signal.addEventListener("abort", () => reject(request.signal.reason));
      });
      return await Promise.race([asking, aborted]);
    } catch (error) {
      this.signal.throwIfAborted();
      const isAborted = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      throw faultOf(isAborted ? request.signal.reason : error);
    } finally {
      for (const timer of timers) clearTimeout(timer);
      this.signal.removeEventListener("abort", stop);
      this.#current = undefined;
      // A stream that the server leaves open is closed.
      stop();
    }
  }
}

function faultOf(error: unknown): Fault {
  if (error instanceof Fault) return error;
  const message = errorMessage(error);
  if (error instanceof Refusal) return new Fault(`could not be reached. ${message.replace(/\.$/, "")}`);
  // Its message is a page of JSON, about each kind of message that the reply is not.
  if (error instanceof Error && error.name === "ZodError") return new Fault("does not answer in MCP");
  if (!(error instanceof ProtocolError)) return new Fault("gave no usable answer", { detail: message });
  const more = CORRECTABLE.includes(error.code) ? { complaint: message } : { detail: message };
  return new Fault(`answered with the error ${error.code}`, more);
}
