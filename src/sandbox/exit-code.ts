import { constants } from "node:os";

/** Of a process that SIGKILL ended. */
export const KILLED_EXIT_CODE = 137;

/** A process's end as a shell reports it: a signal is 128 plus its number. */
export function exitCodeOf(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}
