import { type ParseError, parse, printParseErrorCode, stripComments } from "jsonc-parser";
import {
  type Document,
  type ErrorCode,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
} from "yaml";
import { errorMessage } from "../errors.ts";
import { badFile, placeOf } from "./source-text.ts";
import { NEEDS_QUOTES, Tree } from "./tree.ts";

export type KeyPath = readonly PropertyKey[];

export function parseSource(file: string, text: string): SourceDocument {
  try {
    return new SourceDocument(file, text);
  } catch (error) {
    throw error instanceof RangeError ? badFile(file, "nested too deeply.") : error;
  }
}

/** A parsed YAML or JSON file that still knows where each of its values was written. */
export class SourceDocument {
  readonly #document: Document;
  readonly #lines = new LineCounter();
  readonly #tree: Tree;

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {
    // JSON is read as YAML once its comments are blanked, so that one set of rules covers both.
    const source = /\.jsonc?$/i.test(file) ? this.#withoutComments() : text;
    this.#document = parseDocument(source, {
      merge: true,
      // Its own check compares each key with every other.
      uniqueKeys: false,
      lineCounter: this.#lines,
      prettyErrors: false,
      logLevel: "silent",
    });
    const problem = this.#document.errors[0];
    if (problem) {
      const [offset] = problem.pos;
      const ownWords: Partial<Record<ErrorCode, string>> = {
        MULTIPLE_DOCS: "only one document is allowed",
        BAD_ALIAS: text[offset] === "*" ? NEEDS_QUOTES : undefined,
        RESOURCE_EXHAUSTION: "nested too deeply",
      };
      throw this.#errorAt(offset, `${ownWords[problem.code] ?? problem.message}.${this.#hintAt(offset)}`);
    }
    this.#tree = new Tree(source, (offset, problem) => this.#errorAt(offset, problem));
    this.#tree.settle(this.#document.contents);
  }

  value(): unknown {
    try {
      return this.#document.toJS() ?? {};
    } catch (error) {
      throw badFile(this.file, `${errorMessage(error)}.`);
    }
  }

  /** How a number was spelt, so that `1.0` can stay "1.0" where text is wanted. */
  spellingOfNumber(path: KeyPath): string | undefined {
    let node: unknown = this.#document.contents;
    for (const key of path)
      node = isSeq(node) ? node.items[Number(key)] : this.#tree.pairIn(node, key)?.value;
    return isScalar(node) && typeof node.value === "number" ? node.source : undefined;
  }

  /** `file:line` of a key, or of the nearest thing above it that the file has. */
  placeOf(path: KeyPath): string {
    return `${this.file}:${this.lineOf(path)}`;
  }

  lineOf(path: KeyPath): number {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const key of path) {
      let marker: unknown;
      if (isMap(node)) {
        const pair = this.#tree.pairIn(node, key);
        marker = pair?.key;
        node = pair?.value;
      } else if (isSeq(node)) {
        node = node.items[Number(key)];
        marker = node;
      }
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
    }
    return this.#lines.linePos(offset).line;
  }

  /** For a file that can hold expressions, where `Fix #${{ id }}` would silently become "Fix". */
  requireWholeExpressions(): void {
    const offset = this.#tree.cutExpression;
    if (offset === undefined) return;
    throw this.#errorAt(
      offset,
      "the # before ${{ starts a comment, which would cut the value short. Quote the value.",
    );
  }

  #hintAt(offset: number): string {
    if (this.text.includes("\u00a0")) {
      return " The file holds a no-break space, which YAML does not take for a space.";
    }
    const [line = ""] = this.text.slice(this.text.lastIndexOf("\n", offset) + 1).split("\n", 1);
    if (/: [*!]/.test(line)) return " A value that starts with * or ! needs quotes.";
    return line.includes("${{") ? ' An expression needs quotes inside { } or [ ], or if it holds ": ".' : "";
  }

  #withoutComments(): string {
    const errors: ParseError[] = [];
    parse(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const first = errors[0];
    if (first) throw this.#errorAt(first.offset, `invalid JSON (${printParseErrorCode(first.error)}).`);
    // Valid JSON has no tab inside a string, and YAML would take one for indentation.
    return stripComments(this.text, " ").replaceAll("\t", " ");
  }

  #errorAt(offset: number, problem: string) {
    return badFile(placeOf(this.file, this.text, offset), problem);
  }
}
