import { errorCode, errorMessage } from "../../base/errors.ts";
import { PROBLEM_STATUS } from "../../base/problem.ts";
import { retryAfterOf } from "../../base/retry-after.ts";
import { type ErrorFacts, PaddockError, reported } from "../error.ts";

/** A try that failed. `passing`: nothing was done, and it may work later. `unsure`: it may have been done. */
export class Setback {
  constructor(
    readonly error: PaddockError,
    readonly kind: "final" | "passing" | "unsure",
  ) {}
}

type Said = Pick<ErrorFacts, "message" | "remedy" | "param"> & { code: keyof typeof PROBLEM_STATUS };

/** What a proxy says of a server that is away. */
const GATEWAY_STATUSES = [502, 503, 504];
const NEVER_SENT = ["ECONNREFUSED", "EAI_AGAIN", "ENOTFOUND", "UND_ERR_CONNECT_TIMEOUT"];

function connectionFailure(message: string, status?: number): PaddockError {
  const remedy = "Check the URL, and that `paddock serve` is running there.";
  return new PaddockError({ code: "connection_failed", message, remedy, status });
}

/** Only the cause's words are kept, since the objects of an HTTP client may hold the request's headers. */
export function lostConnection(origin: string, thrown: unknown): Setback {
  const cause = (thrown instanceof Error && thrown.cause) || thrown;
  const code = errorCode(cause) ?? "";
  const error = connectionFailure(`The connection to ${origin} failed: ${errorMessage(cause) || code}.`);
  return new Setback(error, NEVER_SENT.includes(code) ? "passing" : "unsure");
}

export async function refusal(origin: string, response: Response): Promise<Setback> {
  const { status, headers } = response;
  const retryAfterSeconds = retryAfterOf(headers.get("retry-after"));
  const said = saidIn(await response.text());
  if (said) {
    const requestId = headers.get("x-request-id") ?? undefined;
    // The server names a time exactly when trying again can help.
    const kind = retryAfterSeconds === undefined ? "final" : "passing";
    return new Setback(reported({ ...said, status, retryAfterSeconds, requestId }), kind);
  }
  if (status >= 300 && status < 400) {
    const message = `${origin} answered with a redirect, which the key does not follow.`;
    return new Setback(connectionFailure(message, status), "final");
  }
  const foreign = notPaddock(origin, status);
  const error = new PaddockError({ ...foreign, message: foreign.message, retryAfterSeconds });
  if (status === 429) return new Setback(error, "passing");
  return new Setback(error, GATEWAY_STATUSES.includes(status) ? "unsure" : "final");
}

/** The body is not quoted: a proxy's page may echo the request. */
export function notPaddock(origin: string, status: number): PaddockError {
  return connectionFailure(`${origin} answered with status ${status}, and not as Paddock does.`, status);
}

/** The message with which a server ends a stream that has failed. */
export function brokenStream(origin: string, data: string): Setback {
  const said = saidIn(data);
  if (!said) return new Setback(notPaddock(origin, 200), "final");
  const error = reported({ ...said, status: PROBLEM_STATUS[said.code] });
  return new Setback(error, said.code === "draining" ? "passing" : "final");
}

function saidIn(text: string): Said | undefined {
  try {
    const { code, message, remedy, param } = JSON.parse(text).error;
    const isWhole = [code, message, remedy].every((field) => typeof field === "string");
    return isWhole ? { code, message, remedy, param } : undefined;
  } catch {
    return undefined;
  }
}
