import { type ParseError, parse, printParseErrorCode, stripComments } from "jsonc-parser";
import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
  type YAMLMap,
} from "yaml";
import { errorMessage } from "../errors.ts";
import { badFile, placeOf } from "./source-text.ts";

export type KeyPath = readonly PropertyKey[];

const NEEDS_QUOTES = "a value that starts with * needs quotes";

/** A parsed YAML or JSON file that still knows where each of its values was written. */
export class SourceDocument {
  readonly #document: Document;
  readonly #lines = new LineCounter();
  readonly #pairs = new Map<YAMLMap, Map<string, Pair>>();

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {
    // JSON is read as YAML once its comments are blanked, so that one set of rules covers both.
    const source = /\.jsonc?$/i.test(file) ? this.#withoutComments() : text;
    this.#document = parseDocument(source, {
      merge: true,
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
        DUPLICATE_KEY: `duplicate key ${text.slice(offset).split(/[:\n]/, 1)[0]}`,
      };
      const hint = text.includes("\u00a0")
        ? " The file holds a no-break space, which YAML does not take for a space."
        : "";
      throw this.#errorAt(offset, `${ownWords[problem.code] ?? problem.message}.${hint}`);
    }
    const anchors = new Set<string>();
    visit(this.#document, {
      Node: (_key, node) => {
        if (node.anchor) anchors.add(node.anchor);
        if (isAlias(node) && !anchors.has(node.source)) {
          throw this.#errorAt(node.range?.[0] ?? 0, `${NEEDS_QUOTES}: write "*${node.source}".`);
        }
        if (node.tag && !/^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/.test(node.tag)) {
          throw this.#errorAt(node.range?.[0] ?? 0, `the tag ${node.tag} is not allowed. Quote the value.`);
        }
      },
    });
  }

  value(): unknown {
    try {
      return this.#document.toJS({ maxAliasCount: 100 }) ?? {};
    } catch (error) {
      throw badFile(this.file, `${errorMessage(error)}.`);
    }
  }

  /** How a number was spelt, so that `1.0` can stay "1.0" where text is wanted. */
  spellingOfNumber(path: KeyPath): string | undefined {
    const node = this.#document.getIn(path, true);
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
        const pair = this.#pairsOf(node).get(String(key));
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

  #pairsOf(map: YAMLMap): Map<string, Pair> {
    const pairs = this.#pairs.get(map) ?? new Map(map.items.map((pair) => [String(pair.key), pair]));
    this.#pairs.set(map, pairs);
    return pairs;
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
