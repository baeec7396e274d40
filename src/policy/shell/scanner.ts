import { LIMITS } from "../../base/limits.ts";
import { type Step, unknown } from "./word.ts";

/** The script is wrong, or uses something whose meaning is not certain. The message is a noun phrase. */
export class Unparsed extends Error {}

export interface Scope {
  /** Where what is found is collected. */
  steps: Step[];
  /** False for a shell such as dash, which reads some of bash's syntax as further commands. */
  isBash: boolean;
}

const BLANKS = /(?:[ \t]+|\\\n)*(?:#[^\n]*)?/y;

/** A place in a script. It only ever moves forward. */
export class Scanner {
  protected position = 0;

  constructor(
    protected readonly source: string,
    protected readonly scope: Scope,
    protected depth: number,
  ) {}

  /** Empty at the end. */
  protected get next(): string {
    return this.source.charAt(this.position);
  }

  protected sees(text: string): boolean {
    return this.source.startsWith(text, this.position);
  }

  protected takes(text: string): boolean {
    if (!this.sees(text)) return false;
    this.position += text.length;
    return true;
  }

  /** What a sticky expression matches here. */
  protected peek(expression: RegExp): string | undefined {
    expression.lastIndex = this.position;
    return expression.test(this.source) ? this.source.slice(this.position, expression.lastIndex) : undefined;
  }

  protected take(expression: RegExp): string | undefined {
    const text = this.peek(expression);
    this.position += text?.length ?? 0;
    return text;
  }

  protected expect(text: string): void {
    if (!this.takes(text)) throw new Unparsed(`a missing ${text}`);
  }

  /** Call it only between words, since it takes `#` for a comment. */
  protected skipBlanks(): void {
    this.take(BLANKS);
  }

  protected nested(read: () => void): void {
    if (++this.depth > LIMITS.shellDepth) throw new Unparsed("nesting that is too deep");
    read();
    this.depth--;
  }

  protected onlyInBash(syntax: string): void {
    if (!this.scope.isBash) this.scope.steps.push(unknown(`${syntax} outside bash`));
  }
}
