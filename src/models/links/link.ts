import type { Secret } from "../../base/secret.ts";
import type { Fields } from "../fields.ts";
import type { Protocol } from "../protocols.ts";

/** A long text, in order. To join it would copy it, and at two bytes a character if any one needs that. */
export type Pieces = readonly string[];

/** A request as an agent writes it, once it has been judged. */
export interface WireCall {
  protocol: Protocol;
  /** `count` asks only how many tokens the input has. */
  operation: "reply" | "count";
  body: Fields;
  /** The JSON of the body's long fields, where it has been made already. */
  serialised?: ReadonlyMap<string, Pieces>;
  /** The agent's own, as far as they may be passed on. */
  headers: Record<string, string>;
  /** The agent added `?beta=true`. */
  isBeta: boolean;
}

/** The same request as its provider wants it. */
export interface AddressedCall {
  url: string;
  headers: Record<string, string>;
  body: Pieces;
  /** The credentials in those headers. */
  secrets: Secret[];
  /** For a reply that is framed in another way: turns each chunk into server-sent events. */
  toEvents?(chunk: Buffer): Buffer;
}

/** Addresses and signs the requests to one model. */
export interface Link {
  /** Where the credentials came from, if they are not an API key. */
  credentials?: string;
  /** Gives nothing if the provider has no such operation. */
  address(call: WireCall): Promise<AddressedCall | undefined>;
  /** Loads what the first call will need. Sends nothing. */
  warmUp?(): Promise<unknown>;
}

/** The call's body as JSON, with some fields changed. One that is changed to `undefined` is left out. */
export function bodyWith({ body, serialised }: WireCall, changes: Fields): Pieces {
  const fields = Object.entries({ ...body, ...changes }).filter(([, value]) => value !== undefined);
  const pieces = ["{"];
  for (const [index, [name, value]] of fields.entries()) {
    pieces.push(`${index > 0 ? "," : ""}${JSON.stringify(name)}:`);
    for (const piece of serialised?.get(name) ?? [JSON.stringify(value)]) pieces.push(piece);
  }
  return [...pieces, "}"];
}

export const JSON_HEADERS = { "content-type": "application/json", "accept-encoding": "identity" };
