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

  /** One of `words`, typed whole or as its first letter. Nothing if the input ends or Ctrl-C is pressed. */
  async choose<Word extends string>(question: string, words: readonly Word[]): Promise<Word | undefined> {
    const choices = words.map((word) => `[${word.charAt(0)}]${word.slice(1)}`).join(", ");
    for (;;) {
      this.output.prompt(`${question} ${choices}:`);
      const { value, done } = await this.#lines.next();
      if (done) {
        this.output.line();
        return undefined;
      }
      // Never by a guess: "abort" must not be taken for "all".
      const answer = value.trim().toLowerCase();
      const chosen = words.find((word) => answer === word || answer === word.charAt(0));
      if (chosen) return chosen;
    }
  }

  close(): void {
    this.#reader.close();
  }
}
