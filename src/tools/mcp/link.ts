import type { Transport } from "@modelcontextprotocol/client";
import { formatBytes, LIMITS } from "../../base/limits.ts";

/** Why a request got no answer. The message ends a sentence about the server, and is all that a model is told. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly more: {
      /** The server's own words, for the log. */
      detail?: string;
      /** Its own words, where the model can act on them. */
      complaint?: string;
      /** What the user could do about it. */
      remedy?: string;
      /** The start of a message that was too long to read. */
      head?: string;
      /** Nothing more can be asked until it is started again. */
      isFatal?: boolean;
      isTimeout?: boolean;
    } = {},
  ) {
    super(message);
  }
}

/** The way to one running server. */
export interface Link {
  transport: Transport;
  /** The folder that it may work in. */
  root?: string;
  /** Settles any question for a person before a request's clock starts. */
  prepare?(): Promise<void>;
  /** Set once it has ended by itself. */
  readonly ending?: Fault;
  /** The end of its stderr. Unless it `isOver`, an ending that could begin a secret is held back. */
  lastWords?(options: { isOver: boolean }): string;
  close(): Promise<void>;
}

/** Gives the request that is under way, which a link aborts with a `Fault`. */
export type CurrentRequest = () => AbortController | undefined;

export function tooLong(head: Buffer): Fault {
  return new Fault(`sent a message of over ${formatBytes(LIMITS.fetchBytes)}`, { head: head.toString() });
}
