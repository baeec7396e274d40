import type { Destination } from "../../base/addresses.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Dialler } from "../../gateway/dialler.ts";
import type { Policy } from "../../policy/policy.ts";

interface Means {
  dialler: Dialler;
  policy: Policy;
  signal: AbortSignal;
}

/** A branch or a pull request that is settled, and not yet made. */
export interface Proposal<Result> {
  /** As tool rules name it. */
  name: string;
  /** All that decides what is made, for the card. An answer binds to it. */
  input: object;
  summary: string;
  destinations: readonly Destination[];
  make(means: Means): Promise<Result>;
  /** What was made, in a few words. */
  describe(result: Result): string;
}

/** The first of some lines, and a count of the rest. */
export function firstOf(lines: readonly string[]): string[] {
  const rest = lines.length - LIMITS.pullRequestListLines;
  return rest > 0 ? [...lines.slice(0, -rest), `and ${rest} more`] : [...lines];
}
