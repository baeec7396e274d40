import type { IncomingMessage, ServerResponse } from "node:http";
import type * as z from "zod";
import type { Caller, Permission } from "../../access/roles.ts";
import type { Problem } from "../../base/problem.ts";
import type { Once } from "../service/idempotency.ts";
import type { Service } from "../service/service.ts";

/** One request, checked. */
export interface Call<Params = unknown, Query = unknown, Body = unknown> {
  service: Service;
  caller: Caller;
  params: Params;
  query: Query;
  body: Body;
  /** The body of an operation that `takesBytes`. Whoever reads it must bound it. */
  bytes: AsyncIterable<Uint8Array>;
  header(name: string): string | undefined;
  once: Once;
  /** Fires when the caller has gone, or the service closes. It never stops a turn. */
  signal: AbortSignal;
}

/** A server-sent event. `data` is sent as JSON, unless it is a string. */
export interface SseMessage {
  event?: string;
  id?: string;
  data: unknown;
}

/** A reply that is a stream. */
export class EventStream {
  constructor(
    readonly messages: AsyncIterable<SseMessage>,
    /** How this protocol ends a stream that has failed. */
    readonly onFailure: (problem: Problem) => SseMessage[],
    readonly headers: Record<string, string> = {},
  ) {}
}

/** A JSON reply that may take longer than a client or a proxy waits for a quiet connection. */
export class SlowJson {
  constructor(
    readonly read: () => Promise<unknown>,
    /** The body for a failure that comes when the status has been sent. */
    readonly onFailure: (problem: Problem) => unknown,
  ) {}
}

/** A reply that is not JSON. */
export class Bytes {
  constructor(
    readonly content: Uint8Array | AsyncIterable<Uint8Array>,
    readonly mediaType: string,
    readonly headers: Record<string, string> = {},
    /** In place of the operation's. */
    readonly status?: number,
  ) {}

  get chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
    return this.content instanceof Uint8Array ? [this.content] : this.content;
  }
}

/** A reply that is another server's, passed on as it comes. It reads the request's body itself. */
export class Relayed {
  constructor(readonly serve: (request: IncomingMessage, response: ServerResponse) => Promise<void>) {}
}

type Output<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;
type Schema = z.ZodType | undefined;

/**
 * A route, declared once. From this come its checks, its place in the OpenAPI document and, for Paddock's own
 * API, the SDK's call, in process or over HTTP.
 */
export interface Operation<
  Params extends Schema = Schema,
  Query extends Schema = Schema,
  Body extends Schema = Schema,
  Result extends Schema = Schema,
> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** With its parameters as `{name}`. */
  path: string;
  summary: string;
  permission: Permission;
  params?: Params;
  /** Its values arrive as text. */
  query?: Query;
  body?: Body;
  /** The media type of a body that is not JSON. */
  takesBytes?: string;
  /** The JSON reply. A handler that returns nothing gives 204. */
  result?: Result;
  status?: 200 | 201 | 202;
  /** The media type of a reply that is, or may be, `Bytes`. */
  givesBytes?: string;
  /** It may stream, or wait for a turn, and so counts as a subscriber. */
  follows?: true;
  handle(
    call: Call<Output<Params>, Output<Query>, Output<Body>>,
  ): Promise<Output<Result> | EventStream | SlowJson | Bytes | Relayed | undefined> | Promise<void>;
}

export function operation<
  Params extends Schema = undefined,
  Query extends Schema = undefined,
  Body extends Schema = undefined,
  Result extends Schema = undefined,
>(declared: Operation<Params, Query, Body, Result>): Operation<Params, Query, Body, Result> {
  return declared;
}

/** By their `operationId`. */
export type Operations = Record<string, Operation>;
