import type { Policy } from "../../policy/policy.ts";
import { KILLED_EXIT_CODE } from "../exit-code.ts";

/** The kernel kills without a word, so whoever sees the exit code is told of the likely cause. */
export function killedNote({ memory_mb }: Policy["resources"], exitCode: number): string | undefined {
  if (exitCode !== KILLED_EXIT_CODE || !memory_mb) return undefined;
  return `The command was killed, most likely for passing sandbox.memory_mb of ${memory_mb.value} (${memory_mb.source}).`;
}
