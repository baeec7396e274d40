// The transport of `Paddock.open()`. It alone in this folder leads to the rest of Paddock, so the build puts
// it among the command line's chunks, where nothing loads it for `connect`.

import { OPERATIONS } from "../app/api/all.ts";
import { Bytes, type EventStream, SlowJson } from "../app/api/operation.ts";
import { perform } from "../app/api/perform.ts";
import { openApp } from "../app/app.ts";
import { redactorFor } from "../app/secrets/known-secrets.ts";
import { localCaller, openLocalService } from "../app/service/local.ts";
import type { Service } from "../app/service/service.ts";
import { HOUR_MS } from "../base/day.ts";
import { describeHost, type Environment } from "../base/host.ts";
import { asProblem } from "../base/problem.ts";
import type { Redactor } from "../base/redactor.ts";
import type { ErrorFacts } from "./error.ts";
import type { Request, Transport } from "./transport.ts";

export interface Embedding {
  env: Environment;
  cwd: string;
  trust: string | undefined;
  warn(message: string): void;
  /** The error's class lives in the other bundle. */
  errorOf(facts: ErrorFacts): Error;
}

export async function openLocal({ env, cwd, trust, warn, errorOf }: Embedding): Promise<Transport> {
  const explain = (thrown: unknown) => errorOf(factsOf(thrown, redactorFor(env)));
  try {
    let host = describeHost(env, cwd);
    if (trust !== undefined) {
      host = await (await import("../app/policy/given-trust.ts")).withGivenTrust(host, trust, warn);
    }
    const app = await openApp(host, warn);
    try {
      return new LocalTransport(await openLocalService(app), explain);
    } catch (error) {
      await app.store.destroy();
      throw error;
    }
  } catch (error) {
    throw explain(error);
  }
}

function factsOf(thrown: unknown, redactor: Redactor): ErrorFacts {
  const { code, status, message, remedy, param, retryAfterSeconds } = asProblem(thrown);
  return { code, status, retryAfterSeconds, ...redactor.value({ message, remedy, param }) };
}

/** So that a value is the very one that would have come over HTTP. */
function asSent(value: unknown): unknown {
  return value === undefined ? undefined : JSON.parse(JSON.stringify(value));
}

class LocalTransport implements Transport {
  readonly #caller = localCaller();
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #followers = new Set<NodeJS.Timeout>();

  constructor(
    private readonly service: Service,
    private readonly explain: (thrown: unknown) => Error,
  ) {}

  async send(request: Request): Promise<unknown> {
    const replying = this.#reply(request);
    this.#underWay.add(replying);
    try {
      return await replying;
    } catch (error) {
      throw error === request.signal.reason ? error : this.explain(error);
    } finally {
      this.#underWay.delete(replying);
    }
  }

  async *follow(request: Request): AsyncGenerator<unknown> {
    // As a connection would. The service's own timers do not keep the process alive.
    const alive = setInterval(() => {}, HOUR_MS);
    this.#followers.add(alive);
    try {
      const { messages } = (await this.#perform(request)) as EventStream;
      for await (const { data } of messages) {
        request.signal.throwIfAborted();
        yield asSent(data);
      }
    } catch (error) {
      request.signal.throwIfAborted();
      throw this.explain(error);
    } finally {
      clearInterval(alive);
      this.#followers.delete(alive);
    }
  }

  async close(): Promise<void> {
    for (const alive of this.#followers) clearInterval(alive);
    await this.service.close(AbortSignal.abort());
    await Promise.allSettled(this.#underWay);
    await this.service.app.store.destroy();
  }

  async #reply(request: Request): Promise<unknown> {
    const reply = await this.#perform(request);
    if (reply instanceof SlowJson) return asSent(await reply.read());
    if (!(reply instanceof Bytes)) return asSent(reply);
    const chunks: Uint8Array[] = [];
    for await (const chunk of reply.chunks) chunks.push(chunk);
    return new Uint8Array(Buffer.concat(chunks));
  }

  #perform({ name, params, query, body, signal }: Request): Promise<unknown> {
    async function* bytes() {
      if (body instanceof Uint8Array) yield body;
    }
    return perform(this.service, this.#caller, OPERATIONS[name], {
      params,
      query,
      readBody: async () => (typeof body === "string" ? JSON.parse(body) : undefined),
      bytes: bytes(),
      header: () => undefined,
      signal,
    });
  }
}
