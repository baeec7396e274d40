import { LIMITS } from "../../base/limits.ts";

/** What one review may still spend. It counts work and not time, so the same changes always give the same hunks. */
export class Effort {
  readonly #left = {
    bytes: LIMITS.reviewBytes as number,
    lines: LIMITS.reviewLines as number,
    comparisons: LIMITS.reviewComparisons as number,
  };

  /** Takes what these texts cost to compare, unless that is more than is left. */
  affords(texts: readonly Buffer[]): boolean {
    const bytes = texts.reduce((sum, text) => sum + text.length, 0);
    if (bytes > this.#left.bytes) return false;
    this.#left.bytes -= bytes;
    let lines = 0;
    for (const text of texts) {
      for (let end = text.indexOf(10); end !== -1; end = text.indexOf(10, end + 1)) {
        if (++lines > this.#left.lines) return false;
      }
    }
    this.#left.lines -= lines;
    return true;
  }

  affordsComparison(): boolean {
    return this.#left.comparisons-- > 0;
  }
}
