import { setMaxListeners } from "node:events";
import type { Api, Input, OperationName, Result } from "./api.ts";
import { camelCase, respell, snakeCase } from "./casing.ts";
import { badArgument, PaddockError } from "./error.ts";
import { ROUTES } from "./generated/routes.ts";
import type { SessionEvent } from "./generated/shapes.ts";
import type { Request, Transport } from "./transport.ts";

/** Respells what goes to a transport and what comes back, and knows what is under way. */
export class Client implements Api {
  readonly #transport: Transport;
  readonly #closed = new AbortController();
  readonly #held = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  constructor(transport: Transport) {
    this.#transport = transport;
    // Each call and stream under way listens.
    setMaxListeners(Number.POSITIVE_INFINITY, this.closed);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  async call<Name extends OperationName>(name: Name, input: Input<Name> = {}): Promise<Result<Name>> {
    const sent = this.#transport.send(this.#request(name, input));
    this.hold(sent);
    const reply = await sent;
    return (reply instanceof Uint8Array ? reply : respell(reply, camelCase)) as Result<Name>;
  }

  async *follow<Name extends OperationName>(name: Name, input: Input<Name>): AsyncGenerator<SessionEvent> {
    for await (const event of this.#transport.follow(this.#request(name, input))) {
      yield respell(event, camelCase) as SessionEvent;
    }
  }

  hold(work: Promise<unknown>): void {
    const forget = () => this.#held.delete(settled);
    const settled: Promise<unknown> = work.then(forget, forget);
    this.#held.add(settled);
  }

  async close(waits: boolean): Promise<void> {
    while (waits && this.#held.size > 0) await Promise.all(this.#held);
    const message = "This Paddock is closed.";
    this.#closed.abort(new PaddockError({ code: "closed", message, remedy: "Open or connect another." }));
    this.#closing ??= this.#transport.close(this.closed.reason);
    await this.#closing;
  }

  #request<Name extends OperationName>(name: Name, input: Input<Name>): Request {
    const signal = input.signal ? AbortSignal.any([input.signal, this.closed]) : this.closed;
    signal.throwIfAborted();
    const { params = {}, query = {}, body, isRepeatable = false } = input;
    return {
      name,
      params: paramsOf(params),
      query: queryOf(name, query),
      body: bodyOf(name, body),
      isRepeatable,
      signal,
    };
  }
}

/** In a URL, these would lead to another route. */
const NO_SEGMENT = ["", ".", ".."];

function paramsOf(given: object): Request["params"] {
  const entries = Object.entries(given).map(([name, value]) => {
    if (typeof value === "string" && value.isWellFormed() && !NO_SEGMENT.includes(value)) {
      return [snakeCase(name), value];
    }
    throw badArgument(name, `The ${name} is missing, or is not one.`, "Pass it as a string.");
  });
  return Object.fromEntries(entries);
}

/** The server passes over a key that it does not know, so a mistyped filter is caught here. */
function queryOf(operation: OperationName, given: object): Request["query"] {
  const known: readonly string[] = ROUTES[operation].query;
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  const entries = set.map(([name, value]) => {
    if (known.includes(snakeCase(name))) return [snakeCase(name), String(value)];
    throw badArgument(name, `There is no option ${name}.`, `Choose from ${known.map(camelCase).join(", ")}.`);
  });
  return Object.fromEntries(entries);
}

function bodyOf(operation: OperationName, given: unknown): Request["body"] {
  if (ROUTES[operation].takes !== "application/json") {
    if (given instanceof Uint8Array) return given;
    throw badArgument("content", "The content is not bytes.", "Pass a Buffer or a Uint8Array.");
  }
  if (given === undefined) return undefined;
  // JSON would drop a mistyped callback in silence.
  const [stray] = Object.entries(given ?? {}).find(([, value]) => typeof value === "function") ?? [];
  if (stray) throw badArgument(stray, `There is no callback ${stray}.`, "Check its spelling.");
  return JSON.stringify(respell(given, snakeCase));
}
