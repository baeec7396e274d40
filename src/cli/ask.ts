import { createInterface, type Interface } from "node:readline";
import type { Output } from "./terminal.ts";

/** Reads a person's answers, a line each. The terminal stays in its ordinary mode, so nothing needs restoring. */
export class Questions {
  readonly #reader: Interface = createInterface({ input: process.stdin, terminal: false });
  readonly #lines = this.#reader[Symbol.asyncIterator]();

  constructor(
    private readonly output: Output,
    signal: AbortSignal,
  ) {
    signal.addEventListener("abort", () => this.close());
  }

  /** The answer's first letter, which is one of `letters`. Nothing if the input ends or Ctrl-C is pressed. */
  async choose(question: string, letters: string): Promise<string | undefined> {
    for (;;) {
      this.output.prompt(question);
      const { value, done } = await this.#lines.next();
      if (done) return undefined;
      const letter = value.trim().toLowerCase()[0];
      if (letter !== undefined && letters.includes(letter)) return letter;
    }
  }

  close(): void {
    this.#reader.close();
  }
}
