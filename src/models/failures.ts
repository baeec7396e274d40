import { type ErrorKind, PaddockError } from "../base/errors.ts";

/** `retry` after a wait; `reconnect` briefly, as nothing is listening; `compact` first; or `none`. */
export type Recovery = "retry" | "reconnect" | "compact" | "none";

export type Scope = "model" | "provider";

export class ModelFailure extends PaddockError {
  /** How long the provider asked to be left alone. */
  retryAfterMs: number | undefined;
  /** The provider accepted the request, so it has probably charged for it. */
  accepted = false;
  /** Set if any other request would fail too: to this model, or to this provider. */
  scope: Scope | undefined;

  constructor(
    readonly recovery: Recovery,
    message: string,
    remedy: string,
    /** A team's server may refuse a call, or have no room for it. */
    kind: ErrorKind = "failed",
  ) {
    super(kind, message, remedy);
  }
}

export class BrokenReply extends Error {
  constructor(reason?: string) {
    super(reason ? `the reply ended with ${reason}` : "the reply ended before it was complete");
  }
}

export class NotAnApi extends Error {
  constructor() {
    super("it answered with a web page");
  }
}

/** Credentials could not be exchanged for a token, so the model was never asked. */
export class SignInFailed extends Error {
  constructor(cause: unknown) {
    super("the sign-in failed", { cause });
  }
}

export function cutOffAtLimit(model: string): PaddockError {
  const remedy = `Resume the session, or raise max_output_tokens for ${model} in config.yaml.`;
  return new PaddockError("limit", "The reply was cut off at the model's output limit.", remedy);
}

export function stoppedByFilter(): PaddockError {
  return new PaddockError(
    "failed",
    "The provider's content filter stopped the reply.",
    "Reword the task, or use another model.",
  );
}
