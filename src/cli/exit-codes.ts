import type { ErrorKind } from "../base/errors.ts";

export const EXIT_CODES: Record<ErrorKind, number> = {
  failed: 1,
  usage: 2,
  refused: 3,
  limit: 4,
  waiting: 5,
  cancelled: 130,
};

/** `exec` passes on its command's code, so its own come from the range that `timeout` and `env` use. */
export const EXEC_EXIT_CODES: Record<ErrorKind, number> = {
  limit: 124,
  failed: 125,
  usage: 125,
  refused: 125,
  waiting: 125,
  cancelled: 130,
};

/** For a question that was not answered with yes. */
export function declinedCode({ signal }: { signal: AbortSignal }): number {
  return signal.aborted ? EXIT_CODES.cancelled : EXIT_CODES.failed;
}
