import type { RE2JS } from "@bufbuild/re2";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Overrun } from "./failure.ts";
import type { Dict } from "./values.ts";

/** What work costs beyond its operation's one unit. A unit stands for some tens of nanoseconds and of bytes. */
export const COST = {
  character: 1 / 8,
  /** A character that is decoded, encoded or changed. */
  convertedCharacter: 1 / 4,
  key: 3,
  container: 6,
  parse: 30,
  caughtFailure: 100,
  timeZone: 2000,
} as const;

const DENSE_KEYS = 5000;

/** Counts the work and the results of one rendered value. It reads no clock, so a replay counts the same. */
export class Meter {
  #cost = 0;
  #resultBytes = 0;
  /** A pattern learns as it matches, so one that was kept any longer would make the count vary. */
  patterns: Map<string, RE2JS> | undefined;

  /** Comes before the work, wherever its amount can be known. */
  spend(cost: number): void {
    this.#cost += cost;
    if (this.#cost <= LIMITS.expressionCost) return;
    throw new Overrun(
      () => `It costs more than the limit of ${LIMITS.expressionCost}. Do this work in a run step.`,
    );
  }

  spendOnText(length: number): void {
    this.spend(length * COST.character);
  }

  keysOf(dict: Dict): string[] {
    const keys = Object.keys(dict.entries);
    // Listing a large object sorts it.
    this.spend(keys.length * (keys.length > 1000 ? 2 * COST.key : COST.key));
    return keys;
  }

  /** JavaScript keeps a small whole number as a key in an array of that length. */
  spendOnNewKey(key: string): void {
    if (key.length <= 4 && Number(key) > 0 && Number(key) < DENSE_KEYS) this.spend(Number(key) / 2);
  }

  addResult(bytes: number): void {
    this.#resultBytes += bytes;
    requireSize(this.#resultBytes);
  }
}

export function requireSize(bytes: number): void {
  if (bytes <= LIMITS.expressionResultBytes) return;
  const limit = formatBytes(LIMITS.expressionResultBytes);
  throw new Overrun(() => `Its result is larger than the limit of ${limit}. Keep large data in a file.`);
}

export function requireDepth(depth: number): void {
  if (depth <= LIMITS.expressionValueDepth) return;
  throw new Overrun(() => `A value is nested deeper than the limit of ${LIMITS.expressionValueDepth}.`);
}
