import type { Input, OperationName, Result } from "../../src/sdk/api.ts";
import { camelCase, respell, snakeCase } from "../../src/sdk/casing.ts";
import { ROUTES } from "../../src/sdk/generated/routes.ts";
import { targetOf } from "../../src/sdk/http/target.ts";
import { failureIn, hasCode, unreachable } from "./failure.ts";
import { recall } from "./storage.ts";

/** Fires `expired` when the server no longer knows this browser. */
export const signInEvents = new EventTarget();

/** A reply that is a success. Anything else is thrown as a `RequestFailure`. */
export async function send(target: string, init: RequestInit): Promise<Response> {
  const proof = recall("localStorage", "proof");
  const headers = {
    ...init.headers,
    ...(init.body !== undefined && { "content-type": "application/json" }),
    ...(proof && { "x-paddock-proof": proof }),
  };
  const response = await fetch(target, { ...init, headers, redirect: "error" }).catch(() => {
    init.signal?.throwIfAborted();
    throw unreachable();
  });
  if (response.ok) return response;
  throw failureIn(await response.text().catch(() => ""));
}

export async function request<Name extends OperationName>(
  name: Name,
  { params, query, body, signal }: Input<Name>,
  headers: Record<string, string> = {},
): Promise<Response> {
  const target = targetOf(name, inUrlForm(params), inUrlForm(query));
  const json = body === undefined ? undefined : JSON.stringify(respell(body, snakeCase));
  try {
    return await send(target, { method: ROUTES[name].method, headers, body: json, signal });
  } catch (error) {
    noteExpiry(error);
    throw error;
  }
}

export function noteExpiry(error: unknown): void {
  if (hasCode(error, "unauthenticated")) signInEvents.dispatchEvent(new Event("expired"));
}

/** An operation of Paddock's own API, spelt as the SDK spells it. */
export async function call<Name extends OperationName>(
  name: Name,
  input: Input<Name> = {},
  headers?: Record<string, string>,
): Promise<Result<Name>> {
  const response = await request(name, input, headers);
  if (response.status === 204) return undefined as Result<Name>;
  const reply: unknown = await response.json().catch(() => {
    throw unreachable();
  });
  return respell(reply, camelCase) as Result<Name>;
}

function inUrlForm(fields: object = {}): Record<string, string> {
  const set = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(set.map(([name, value]) => [snakeCase(name), String(value)]));
}
