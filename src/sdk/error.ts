import { camelCase, VERBATIM } from "./casing.ts";
import type { Failure } from "./generated/shapes.ts";

/** The API's codes, and two for which no reply came: `connection_failed` and `closed`. */
export type ErrorCode = Failure["error"]["code"] | "connection_failed" | "closed";

export interface ErrorFacts {
  code: ErrorCode;
  message: string;
  remedy: string;
  status?: number;
  param?: string;
  retryAfterSeconds?: number;
  requestId?: string;
}

/** A call that failed, in process or over HTTP. A turn that fails is a result, not an error. */
export class PaddockError extends Error {
  override readonly name = "PaddockError";
  readonly code: ErrorCode;
  /** What to do about it. */
  readonly remedy: string;
  /** The HTTP status, in process too. There is none where no reply came. */
  readonly status: number | undefined;
  /** The option that is at fault. */
  readonly param: string | undefined;
  readonly retryAfterSeconds: number | undefined;
  /** By which a server's log knows the request. */
  readonly requestId: string | undefined;

  constructor(facts: ErrorFacts) {
    super(facts.message);
    this.code = facts.code;
    this.remedy = facts.remedy;
    this.status = facts.status;
    this.param = facts.param;
    this.retryAfterSeconds = facts.retryAfterSeconds;
    this.requestId = facts.requestId;
  }
}

const SEE_OPTIONS = "See the method's type, or docs/sdk.md, for its options.";

/** A failure that the API reports, with options named as the SDK's user writes them. */
export function reported(facts: ErrorFacts): PaddockError {
  const { param } = facts;
  if (!param) return new PaddockError(facts);
  const remedy = facts.remedy.includes("openapi.json") ? SEE_OPTIONS : facts.remedy;
  if (VERBATIM.includes(param.replace(/\..*/s, ""))) return new PaddockError({ ...facts, remedy });
  const message = facts.message
    .replace(param, () => camelCase(param))
    .replace(/(?<=Did you mean ")\w+/, camelCase);
  return new PaddockError({ ...facts, param: camelCase(param), message, remedy });
}

export function badArgument(param: string, message: string, remedy: string): PaddockError {
  return new PaddockError({ code: "invalid_request", status: 400, param, message, remedy });
}

export function requireNone(unknown: object): void {
  const [name] = Object.keys(unknown);
  if (name) throw badArgument(name, `There is no option ${name}.`, SEE_OPTIONS);
}
