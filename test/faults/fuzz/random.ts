import { createHash } from "node:crypto";

/** The same name always gives the same numbers. */
export class Random {
  #state;

  constructor(name) {
    this.#state = createHash("sha256").update(name).digest().readUInt32BE() || 1;
  }

  below(bound) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * bound);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  /** The bytes as a stream might bring them: some singly, some in long runs. */
  chunks(bytes) {
    const chunks = [];
    for (let start = 0; start < bytes.length; ) {
      const end = start + 1 + this.below(this.pick([1, 16, bytes.length / 4]));
      chunks.push(bytes.subarray(start, end));
      start = end;
    }
    return chunks;
  }
}
