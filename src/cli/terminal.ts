import { isatty } from "node:tty";
import { printable, printableJson, printableLine } from "../base/control-characters.ts";
import type { Environment } from "../base/host.ts";
import type { Redactor } from "../base/redactor.ts";

const STYLE_CODES = {
  bold: 1,
  dim: 2,
  italic: 3,
  underline: 4,
  inverse: 7,
  struck: 9,
  red: 31,
  green: 32,
  yellow: 33,
  blue: 34,
  magenta: 35,
  cyan: 36,
};
export type Style = keyof typeof STYLE_CODES;

/** Text with at most some styles. There is no way to pass an escape sequence of one's own. */
export type Span = string | { text: string; style: Style | readonly Style[] };

export function spanText(span: Span): string {
  return typeof span === "string" ? span : span.text;
}

/** Other text in the same style. */
export function withText(span: Span, text: string): Span {
  return typeof span === "string" ? text : { ...span, text };
}

/** Holds no line break. */
export type Line = readonly Span[];

export function styled(style: Style | readonly Style[], text: string): Span {
  return { text, style };
}

/** A path or other name, which must not be able to start a line of its own. */
export function named(text: string, style?: Style): Span {
  return style ? styled(style, printableLine(text)) : printableLine(text);
}

/** Takes the text of an output, in order to print it with `render` when and where it sees fit. */
export interface Sink {
  readonly atLineStart: boolean;
  print(spans: readonly Span[]): void;
}

const ERASE_LINE = "\r\x1b[2K";
const ERASE_BELOW = "\r\x1b[J";

/** One output stream. Everything printed passes here, and has its control characters spelt out. */
export class Output {
  /** Whether colour and redrawing are welcome. */
  readonly isFancy: boolean;
  readonly isTerminal: boolean;
  /** While there is one, nothing is written to the stream and no status is drawn. */
  sink: Sink | undefined;
  /** Its reader has gone away. */
  isClosed = false;
  #stream: NodeJS.WriteStream | undefined;
  #atLineStart = true;
  /** What erases the status that is showing. */
  #eraser = "";

  constructor(
    private readonly name: "stdout" | "stderr",
    env: Environment,
    private readonly onClosed: () => void,
  ) {
    this.isTerminal = isatty(name === "stdout" ? 1 : 2);
    this.isFancy = this.isTerminal && !env.NO_COLOR && env.TERM !== "dumb";
  }

  /** Opened on first use, which `exec` usually never makes. */
  private get stream(): NodeJS.WriteStream {
    this.#stream ??= process[this.name].on("error", () => {
      this.isClosed = true;
      this.onClosed();
    });
    return this.#stream;
  }

  get hasPrinted(): boolean {
    return this.#stream !== undefined;
  }

  get columns(): number {
    return (this.isTerminal && this.stream.columns) || 120;
  }

  get rows(): number {
    return (this.isTerminal && this.stream.rows) || 24;
  }

  /** What its reader has yet to take. */
  get unreadBytes(): number {
    return this.stream.writableLength;
  }

  write(...spans: Span[]): void {
    const text = this.render(spans);
    if (text === "") return;
    this.clearStatus();
    this.#send(text, spans);
    if (!this.sink) this.#atLineStart = text.endsWith("\n");
  }

  /** Writes a whole line, after ending any that is unfinished. */
  line(...spans: Span[]): void {
    this.write(this.#isLineEnded ? "" : "\n", ...spans, "\n");
  }

  endLine(): void {
    if (!this.#isLineEnded) this.write("\n");
  }

  get #isLineEnded(): boolean {
    return this.sink?.atLineStart ?? this.#atLineStart;
  }

  /** The person's Enter will end this line. */
  prompt(question: string): void {
    this.write(styled("cyan", `${question} `));
    this.#atLineStart = true;
  }

  json(value: unknown): void {
    this.#send(`${printableJson(value)}\n`);
  }

  /** An object whose last field is a list too long to hold in memory. */
  async jsonWithList(fields: object, name: string, items: AsyncIterable<unknown>): Promise<void> {
    this.#send(printableJson({ ...fields, [name]: [] }).slice(0, -"]}".length));
    let separator = "";
    for await (const item of items) {
      this.#send(separator + printableJson(item));
      separator = ",";
      await this.drained();
    }
    this.#send("]}\n");
  }

  /** Exact bytes for a pipe or a file. A terminal gets them as safe text. */
  bytes(bytes: Buffer): void {
    if (this.isTerminal) this.write(bytes.toString());
    else this.stream.write(bytes);
  }

  /** Draws a line that the next write replaces. It waits while a line of text is unfinished. */
  status(...spans: Span[]): void {
    if (!this.isFancy || this.sink || !this.#atLineStart) return;
    this.stream.write(ERASE_LINE + this.render(spans));
    this.#eraser = ERASE_LINE;
  }

  /**
   * A status of several lines, each of which must fit. The cursor stays on an empty line above them, so they
   * can be erased however the window is resized, and there is no mode to restore.
   */
  panel(lines: readonly Span[][]): void {
    if (!this.isFancy || this.sink || !this.#atLineStart || lines.length === 0) return;
    const drawn = lines.map((spans) => `\n\x1b[2K${this.render(spans)}`);
    this.stream.write(`${ERASE_LINE}${drawn.join("")}\n\x1b[J\x1b[${lines.length + 1}A`);
    this.#eraser = ERASE_BELOW;
  }

  clearStatus(): void {
    if (this.#eraser) this.stream.write(this.#eraser);
    this.#eraser = "";
  }

  /** Waits for a slow reader, so that a long output is not held in memory. */
  async drained(): Promise<void> {
    if (!this.stream.writableNeedDrain || this.stream.destroyed) return;
    await new Promise((resolve) => this.stream.write("", resolve));
  }

  /** What is safe to send to the terminal. */
  render(spans: readonly Span[]): string {
    return spans.map((span) => this.#render(span)).join("");
  }

  #send(text: string, spans: readonly Span[] = [text]): void {
    if (this.sink) this.sink.print(spans);
    else this.stream.write(text);
  }

  #render(span: Span): string {
    if (typeof span === "string") return printable(span);
    const text = printable(span.text);
    if (!this.isFancy || text === "") return text;
    const codes = [span.style].flat().map((style) => STYLE_CODES[style]);
    return `\x1b[${codes.join(";")}m${text}\x1b[0m`;
  }
}

export class Terminal {
  readonly out: Output;
  readonly err: Output;

  /** `onClosed` is called when a reader has gone away, as `| head` does. */
  constructor(
    env: Environment,
    onClosed: () => void,
    private readonly redactor: Redactor,
  ) {
    this.out = new Output("stdout", env, onClosed);
    this.err = new Output("stderr", env, onClosed);
  }

  get hasPrinted(): boolean {
    return this.out.hasPrinted || this.err.hasPrinted;
  }

  /** Whether a person can be asked something. */
  get isInteractive(): boolean {
    return this.out.isTerminal && process.stdin.isTTY === true;
  }

  /** Sends all that is printed to `sink`, or with none to the streams again. */
  divert(sink: Sink | undefined): void {
    this.out.clearStatus();
    this.out.sink = sink;
    this.err.sink = sink;
  }

  warn(message: string): void {
    this.#aside(styled("yellow", "warning: "), this.redactor.text(message));
  }

  problem({ message, remedy }: { message: string; remedy: string }): void {
    this.#aside(styled("red", "paddock: "), this.redactor.text(`${message}\n${remedy}`));
  }

  #aside(...spans: Span[]): void {
    this.out.clearStatus();
    if (this.out.isTerminal) this.out.endLine();
    this.err.line(...spans);
  }
}
