import type { Readable } from "node:stream";
import type { RedactingStream, Redactor } from "../base/redactor.ts";

/** The end of a program's stderr. It is redacted before it is cut, since half a secret would not be recognised. */
export class LastWords {
  readonly #redacting: RedactingStream;
  #kept = "";

  constructor(
    stderr: Readable,
    redactor: Redactor,
    private readonly charactersMax: number,
  ) {
    this.#redacting = redactor.stream();
    stderr.setEncoding("utf8").on("data", (text: string) => this.#keep(this.#redacting.push(text)));
  }

  get text(): string {
    return this.#kept.toWellFormed();
  }

  /** Takes in an ending that was held back because it could begin a secret. Call when no more will be read. */
  end(): void {
    this.#keep(this.#redacting.end());
  }

  /** The last lines, each indented on a line of its own, to follow a sentence. It ends the reading. */
  quote(linesMax: number): string {
    this.end();
    const lines = this.text.split("\n").filter((line) => line.trim() !== "");
    return lines
      .slice(-linesMax)
      .map((line) => `\n  ${line.trimEnd()}`)
      .join("");
  }

  #keep(text: string): void {
    this.#kept = (this.#kept + text).slice(-this.charactersMax);
  }
}
