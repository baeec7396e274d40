import { randomUUID } from "node:crypto";
import type { EventSourceMessage } from "eventsource-parser";
import { LIMITS } from "../../base/limits.ts";
import { ROUTES } from "../generated/routes.ts";
import { pause } from "../pause.ts";
import type { Request, Transport } from "../transport.ts";
import type { Endpoint } from "./endpoint.ts";
import { messagesIn } from "./messages.ts";
import { brokenStream, lostConnection, notPaddock, Setback } from "./setback.ts";
import { silenceMsOf, unlessSilent } from "./silence.ts";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;
/** A wrong URL is soon told, where a server that was there is given the time to come back. */
const RETRIES_WHILE_UNKNOWN = 2;

/** The transport of `Paddock.connect()`. */
export class HttpTransport implements Transport {
  readonly #closed = new AbortController();
  #silenceMs: number | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly maxRetries: number,
  ) {}

  async send(request: Request): Promise<unknown> {
    const isRead = ROUTES[request.name].method === "GET";
    const headers: Record<string, string> = isRead ? {} : { "idempotency-key": randomUUID() };
    // The caller's signal does not cut a write short. It only ends the wait for another try.
    const signal = isRead ? request.signal : this.#closed.signal;
    let patience = request.signal;
    for (let failures = 0; ; failures++) {
      try {
        return await this.#read(request, await this.endpoint.fetch(request, headers, signal));
      } catch (thrown) {
        // A turn that may have started can be cancelled only once its id is known.
        if (!isRead && this.#setbackOf(thrown).kind === "unsure") patience = this.#closed.signal;
        await this.#recover(thrown, failures, isRead || request.isRepeatable, patience);
      }
    }
  }

  async *follow(request: Request): AsyncGenerator<unknown> {
    const headers: Record<string, string> = {};
    for (let failures = 0; ; failures++) {
      try {
        for await (const messages of this.#stream(request, headers)) {
          const broken = messages.find(({ event }) => event === "error");
          if (!broken) failures = 0;
          for (const message of messages) {
            if (message === broken) throw brokenStream(this.endpoint.origin, message.data);
            request.signal.throwIfAborted();
            yield JSON.parse(message.data);
            if (message.id) headers["last-event-id"] = message.id;
          }
        }
      } catch (thrown) {
        await this.#recover(thrown, failures, true, request.signal);
      }
    }
  }

  async close(reason: unknown): Promise<void> {
    this.#closed.abort(reason);
  }

  async #read({ name }: Request, response: Response): Promise<unknown> {
    const { gives } = ROUTES[name];
    const bytes = new Uint8Array(await response.arrayBuffer());
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    if (gives === "bytes") return bytes;
    if (gives === "nothing" && response.status === 204) return undefined;
    if (isJson) return JSON.parse(new TextDecoder().decode(bytes));
    throw new Setback(notPaddock(this.endpoint.origin, response.status), "final");
  }

  /** One connection. It ends only by throwing. */
  async *#stream(request: Request, headers: Record<string, string>): AsyncGenerator<EventSourceMessage[]> {
    const hangUp = new AbortController();
    try {
      const connecting = this.endpoint.fetch(
        request,
        headers,
        AbortSignal.any([request.signal, hangUp.signal]),
      );
      const response = await unlessSilent(connecting, this.#silenceMs, hangUp);
      if (!response.body || !response.headers.get("content-type")?.startsWith("text/event-stream")) {
        throw new Setback(notPaddock(this.endpoint.origin, response.status), "final");
      }
      this.#silenceMs = silenceMsOf(response.headers) ?? this.#silenceMs;
      yield* messagesIn(response.body, this.#silenceMs, hangUp);
    } finally {
      hangUp.abort();
    }
  }

  #setbackOf(thrown: unknown): Setback {
    return thrown instanceof Setback ? thrown : lostConnection(this.endpoint.origin, thrown);
  }

  /** Waits for the next try, or throws if there is to be none. */
  async #recover(thrown: unknown, failures: number, isRepeatable: boolean, signal: AbortSignal) {
    signal.throwIfAborted();
    const { endpoint, maxRetries } = this;
    const { error, kind } = this.#setbackOf(thrown);
    const retries = endpoint.isKnown ? maxRetries : Math.min(maxRetries, RETRIES_WHILE_UNKNOWN);
    const askedSeconds = error.retryAfterSeconds ?? 0;
    const mayHelp = kind === "passing" || (kind === "unsure" && isRepeatable);
    if (!mayHelp || failures >= retries || askedSeconds > LIMITS.sdkRetryAfterSeconds) throw error;
    // Spread out, so that a server which comes back is not met by all its clients at once.
    const backOffMs = Math.min(FIRST_DELAY_MS * 2 ** failures, LONGEST_DELAY_MS) * (1 - Math.random() / 4);
    await pause(Math.max(askedSeconds * 1000, backOffMs), signal);
  }
}
