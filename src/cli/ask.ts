import { createInterface, type Interface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Output } from "./terminal.ts";

/** Long enough for the terminal to hand over what it holds. */
const TYPED_AHEAD_MS = 50;

/** What was typed before a question was shown is no answer to it. */
export async function dropTypedAhead(): Promise<void> {
  const { stdin } = process;
  // Only a raw terminal gives up a line that has not been ended.
  stdin.setRawMode(true).resume();
  await sleep(TYPED_AHEAD_MS);
  stdin.setRawMode(false).pause();
}

/** Something that puts questions to a person. Each gives nothing if they do not answer. */
export interface Asker {
  choose<Word extends string>(
    question: string,
    words: readonly Word[],
    signal?: AbortSignal,
  ): Promise<Word | undefined>;
  askLine(question: string, signal?: AbortSignal): Promise<string | undefined>;
}

/** Asks until a line is one of `words`, whole or as its first letter. */
export async function chooseByLine<Word extends string>(
  askLine: Asker["askLine"],
  question: string,
  words: readonly Word[],
  onOther: (line: string) => void = () => {},
): Promise<Word | undefined> {
  const choices = words.map((word) => `[${word.charAt(0)}]${word.slice(1)}`).join(", ");
  for (;;) {
    const line = await askLine(`${question} ${choices}:`);
    if (line === undefined) return undefined;
    // Never by a guess: "abort" must not be taken for "all".
    const chosen = words.find((word) => [word, word.charAt(0)].includes(line.toLowerCase()));
    if (chosen) return chosen;
    onOther(line);
  }
}

/** Reads a person's answers, a line each. The terminal stays in its ordinary mode, so nothing needs restoring. */
class Questions implements Asker {
  readonly #reader: Interface = createInterface({ input: process.stdin, terminal: false });
  readonly #lines = this.#reader[Symbol.asyncIterator]();

  constructor(
    private readonly output: Output,
    signal: AbortSignal,
  ) {
    if (signal.aborted) this.close();
    signal.addEventListener("abort", () => this.close());
  }

  /** Nothing if the input ends or Ctrl-C is pressed. */
  async askLine(question: string): Promise<string | undefined> {
    this.output.prompt(question);
    const { value, done } = await this.#lines.next();
    if (!done) return value.trim();
    this.output.line();
    return undefined;
  }

  choose<Word extends string>(question: string, words: readonly Word[]): Promise<Word | undefined> {
    return chooseByLine((line) => this.askLine(line), question, words);
  }

  close(): void {
    this.#reader.close();
  }
}

/** Reads stdin for as long as `use` lasts. Once `signal` aborts, no question has an answer. */
export async function withQuestions<T>(
  output: Output,
  signal: AbortSignal,
  use: (asker: Asker) => Promise<T>,
): Promise<T> {
  const questions = new Questions(output, signal);
  try {
    return await use(questions);
  } finally {
    questions.close();
  }
}

/** Whether the person says yes. */
export function confirm(output: Output, signal: AbortSignal, question: string): Promise<boolean> {
  return withQuestions(
    output,
    signal,
    async (asker) => (await asker.choose(question, ["yes", "no"])) === "yes",
  );
}
