import type { McpServerDefinition } from "../../agents/mcp-servers.ts";
import { errorMessage } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { Serial } from "../../base/serial.ts";
import type { EventLog } from "../../events/event-log.ts";
import type { ToolResult } from "../../gate/gate.ts";
import { clip } from "../../gateway/clip.ts";
import type { ToolContext } from "../tool.ts";
import { Connection } from "./connection.ts";
import { type CurrentRequest, Fault, type Link } from "./link.ts";
import { type Listing, readListing } from "./listing.ts";
import { recall, remember } from "./memory.ts";
import { callResult, faultResult, resultOf } from "./results.ts";

/** The first, and one more. */
const STARTS_MAX = 2;
/** A start that fails sooner is cheap enough to try at every turn. */
const SLOW_FAILURE_MS = 5000;
/** The turn waits for a start, and by then a person wonders why. */
const SLOW_START_SECONDS = 15;

export interface ServerParts {
  name: string;
  definition: McpServerDefinition;
  /** Its command or its URL. */
  target: string;
  /** Stands for all that could change what it offers. */
  key: string;
  log: EventLog;
  signal: AbortSignal;
  /** Without transcripts a warning quotes nothing that a call may have led to, since warnings are kept. */
  transcripts: boolean;
  makeLink(current: CurrentRequest): Promise<Link>;
}

/** One server, for one turn. No failure of its own ends the turn. */
export class McpServer {
  readonly #calls = new Serial();
  #connection: Connection | undefined;
  #starts = 0;
  #isClosed = false;

  constructor(private readonly parts: ServerParts) {}

  /** Starts it only if this process does not know what it offers. */
  async listing(): Promise<Listing | undefined> {
    const { key, log, name } = this.parts;
    const known = recall(key);
    if (known && "listing" in known) return known.listing;
    if (known) {
      const wait = `It is left alone for ${LIMITS.mcpRetrySeconds} s after that.`;
      log.warn(`The MCP server ${name} ${known.failure} in an earlier turn. ${wait}`);
      return undefined;
    }
    const started = await this.#start();
    if (started instanceof Fault) return undefined;
    for (const problem of started.problems) log.warn(`The MCP server ${name} ${problem}.`);
    return started;
  }

  call(name: string, input: JsonObject, context: ToolContext): Promise<ToolResult> {
    return this.#calls.run("", async () => {
      const connection = await this.#running();
      if (connection instanceof Fault) return faultResult(this.parts.name, connection, context);
      try {
        return resultOf(
          await connection.request("tools/call", { name, arguments: input }, callResult),
          context,
        );
      } catch (error) {
        const fault = this.#asFault(error);
        if (fault.more.complaint === undefined) this.#report(fault, { isStart: false });
        if (fault.more.isFatal) await this.#stop();
        return faultResult(this.parts.name, fault, context);
      }
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#stop();
  }

  async #running(): Promise<Connection | Fault> {
    const ending = this.#connection?.link?.ending;
    if (ending) {
      this.#report(ending, { isStart: false });
      await this.#stop();
    }
    if (this.#connection) return this.#connection;
    if (this.#starts >= STARTS_MAX || this.#isClosed)
      return new Fault("has stopped, and is not started again in this turn");
    const started = await this.#start();
    return started instanceof Fault ? started : this.#running();
  }

  async #start(): Promise<Listing | Fault> {
    const { name, definition, target, key, log, signal, makeLink } = this.parts;
    const seconds = definition.timeout_seconds ?? LIMITS.defaultMcpSeconds;
    const connection = new Connection(seconds, signal);
    this.#connection = connection;
    this.#starts++;
    const startedAt = Date.now();
    let denial: string | undefined;
    const unsubscribe = log.subscribe((event) => {
      if (event.type !== "connection" || event.via !== "proxy" || event.decision.verdict !== "deny") return;
      denial ??= event.decision.reason;
    });
    const sayWhy = () => log.warn(`The MCP server ${name} is still starting. It has ${seconds} s to answer.`);
    const slowTimer = setTimeout(sayWhy, Math.min(SLOW_START_SECONDS, seconds / 2) * 1000);
    try {
      log.append({ type: "mcp_server", name, state: "starting", target });
      await log.flush();
      const listing = await readListing(
        connection,
        await connection.open(makeLink),
        definition,
        log.redactor,
      );
      remember(key, { listing });
      return listing;
    } catch (error) {
      const fault = this.#asFault(error);
      this.#report(fault, { isStart: true, denial: definition.command && denial });
      // The time that a person took over a question says nothing of the server.
      const isSlow = fault.more.isTimeout || (definition.command && Date.now() - startedAt > SLOW_FAILURE_MS);
      remember(key, isSlow ? { failure: fault.message } : undefined);
      await this.#stop();
      return fault;
    } finally {
      clearTimeout(slowTimer);
      unsubscribe();
    }
  }

  async #stop(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.close();
  }

  #asFault(error: unknown): Fault {
    this.parts.signal.throwIfAborted();
    return error instanceof Fault ? error : new Fault("could not be used", { detail: errorMessage(error) });
  }

  #report({ message, more }: Fault, { isStart, denial }: { isStart: boolean; denial?: string }): void {
    const { name, log, transcripts } = this.parts;
    const words = clip(log.redactor, more.detail ?? more.complaint, LIMITS.mcpStderrCharacters);
    log.append({
      type: "mcp_server",
      name,
      state: "failed",
      error: [message, words].filter(Boolean).join(": "),
    });
    if (!isStart && !more.isFatal && !more.isTimeout) return;
    const stderr = this.#connection?.link?.lastWords?.({ isOver: isStart || more.isFatal === true });
    const lines = [`The MCP server ${name} ${isStart ? "did not start: it " : ""}${message}.`];
    if (denial)
      lines.push(`A connection was denied meanwhile, and npx or uvx needs its registry: ${denial}.`);
    if (more.remedy) lines.push(more.remedy);
    if (isStart || transcripts) lines.push(words ?? "", stderr ? `Its stderr ends:\n${stderr}` : "");
    log.warn(lines.filter(Boolean).join("\n"));
  }
}
