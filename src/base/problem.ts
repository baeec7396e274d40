import { asHostFault, type ErrorKind, explain, PaddockError } from "./errors.ts";
import { clipMiddle } from "./wording.ts";

const ID_SHOWN_MAX = 200;

/** Every way that a request can fail, with its HTTP status. `docs/api.md` lists them. */
export const PROBLEM_STATUS = {
  invalid_request: 400,
  unsupported: 400,
  not_latest: 400,
  previous_response_not_latest: 400,
  previous_response_not_found: 400,
  unauthenticated: 401,
  limit: 402,
  forbidden: 403,
  refused: 403,
  locked: 403,
  not_found: 404,
  model_not_found: 404,
  method_not_allowed: 405,
  timeout: 408,
  busy: 409,
  waiting: 409,
  conflict: 409,
  too_large: 413,
  wrong_media_type: 415,
  idempotency_mismatch: 422,
  source_failed: 422,
  rate_limited: 429,
  queue_full: 429,
  too_many_subscribers: 429,
  headers_too_large: 431,
  internal: 500,
  sandbox_gone: 502,
  provider_failed: 502,
  forge_failed: 502,
  unavailable: 503,
  draining: 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

export interface ProblemOptions extends ErrorOptions {
  /** The field of the request that is at fault. */
  param?: string;
  retryAfterSeconds?: number;
}

/** A failure of a request to the API or the SDK, with a code to switch on. */
export class Problem extends PaddockError {
  readonly status: number;
  readonly param: string | undefined;
  readonly retryAfterSeconds: number | undefined;

  constructor(
    readonly code: ProblemCode,
    message: string,
    remedy: string,
    options: ProblemOptions = {},
  ) {
    super(kindOf(code), message, remedy, options);
    this.status = PROBLEM_STATUS[code];
    this.param = options.param;
    this.retryAfterSeconds = options.retryAfterSeconds;
  }
}

const KIND_OF_STATUS: Record<number, ErrorKind> = {
  400: "usage",
  402: "limit",
  403: "refused",
  404: "usage",
};

function kindOf(code: ProblemCode): ErrorKind {
  // It shares its status with failures.
  if (code === "waiting") return "waiting";
  return KIND_OF_STATUS[PROBLEM_STATUS[code]] ?? "failed";
}

const CODE_OF_KIND: Record<ErrorKind, ProblemCode> = {
  usage: "invalid_request",
  refused: "refused",
  limit: "limit",
  waiting: "waiting",
  cancelled: "conflict",
  failed: "unavailable",
};

/** Gives any thrown value a code. Only a bug is `internal`. */
export function asProblem(thrown: unknown): Problem {
  if (thrown instanceof Problem) return thrown;
  const error = explain(thrown);
  const isKnown = error === thrown || asHostFault(thrown) !== undefined;
  const code = isKnown ? CODE_OF_KIND[error.kind] : "internal";
  return new Problem(code, error.message, error.remedy, { cause: thrown });
}

/** What belongs to another project is answered the same way. */
export function notFound(what: string, id: string): Problem {
  const message = `There is no ${what} "${clipMiddle(id, ID_SHOWN_MAX)}" in this project.`;
  return new Problem("not_found", message, "Check the name, and which project the key is for.");
}

/** The same failure, said of a part of something larger. */
export function prefixed(prefix: string, error: PaddockError): PaddockError {
  const message = `${prefix}: ${error.message}`;
  if (error instanceof Problem) return new Problem(error.code, message, error.remedy);
  return new PaddockError(error.kind, message, error.remedy, { cause: error });
}
