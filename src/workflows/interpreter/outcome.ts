import type { Json } from "../../base/json.ts";

export interface Success {
  status: "completed" | "skipped";
  output: Json;
  /** A fan-out's items that failed under `on_error: continue`. */
  errors?: ItemError[];
}

export type ItemError = { index: number; message: string };

export interface Failure {
  status: "failed" | "refused" | "limit" | "cancelled";
  /** What there is of one, such as a script's exit code or a fan-out's finished items. */
  output: Json;
  error: { message: string; remedy: string };
  /** Neither `retry` nor `on_error` applies, as at a ceiling. */
  final?: boolean;
}

export type Outcome = Success | Failure;

export function isFailure(outcome: Outcome): outcome is Failure {
  return outcome.status !== "completed" && outcome.status !== "skipped";
}

export function completed(output: Json): Success {
  return { status: "completed", output };
}

export const SKIPPED: Success = { status: "skipped", output: null };

export function failed(message: string, remedy: string): Failure {
  return { status: "failed", output: null, error: { message, remedy } };
}

export function ended(status: Failure["status"], message: string, remedy: string): Failure {
  return { ...failed(message, remedy), status, final: true };
}

export const WITHDRAWN = ended("cancelled", "It was stopped, since the run could not go on.", "");

export function timedOut(ms: number): Failure {
  return failed(`It timed out after ${ms / 1000} s.`, "Raise its timeout.");
}

const VERBS = { failed: "failed", refused: "was refused", limit: "stopped", cancelled: "was cancelled" };

/** Names the step, for those above it. */
export function blamed(failure: Failure, step: string, place: string): Failure {
  const message = `Step ${step} (${place}) ${VERBS[failure.status]}. ${failure.error.message}`;
  return { ...failure, error: { ...failure.error, message } };
}
