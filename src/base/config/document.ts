import { type ParseError, parse, printParseErrorCode, stripComments } from "jsonc-parser";
import {
  type Document,
  type ErrorCode,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  visit,
  type YAMLMap,
} from "yaml";
import { errorMessage } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { badFile, placeOf } from "./source-text.ts";

export type KeyPath = readonly PropertyKey[];

const NEEDS_QUOTES = "a value that starts with * needs quotes";
const MERGE_KEY = "<<";

/** A parsed YAML or JSON file that still knows where each of its values was written. */
export class SourceDocument {
  readonly #document: Document;
  readonly #lines = new LineCounter();
  readonly #pairs = new Map<YAMLMap, Map<string, Pair>>();
  readonly #aliased = new Map<unknown, Node | undefined>();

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
    this.#checkNodes();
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
    let node: unknown = this.#document.contents;
    for (const key of path) node = this.#valueIn(node, String(key));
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
        const pair = this.#pairs.get(node)?.get(String(key));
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

  /** Follows aliases and merges. */
  #valueIn(node: unknown, key: string): unknown {
    const resolved = (each: unknown) => this.#aliased.get(each) ?? each;
    if (isSeq(node)) return resolved(node.items[Number(key)]);
    const pairs = isMap(node) ? this.#pairs.get(node) : undefined;
    if (!pairs || pairs.has(key)) return resolved(pairs?.get(key)?.value);
    const merged = resolved(pairs.get(MERGE_KEY)?.value);
    const sources = isSeq(merged) ? merged.items : [merged];
    return sources.map((source) => this.#valueIn(resolved(source), key)).find(isNode);
  }

  #checkNodes(): void {
    const anchors = new Map<string, Node>();
    let marks = 0;
    visit(this.#document, (_key, node) => {
      if (!isNode(node)) return;
      const refusal = (problem: string) => this.#errorAt(node.range?.[0] ?? 0, problem);
      // The parser looks each alias up among them all.
      if ((node.anchor || isAlias(node)) && ++marks > LIMITS.configAliases) {
        throw refusal(`over ${LIMITS.configAliases} anchors and aliases.`);
      }
      if (node.anchor) anchors.set(node.anchor, node);
      if (isAlias(node)) {
        if (!anchors.has(node.source)) throw refusal(`${NEEDS_QUOTES}: write "*${node.source}".`);
        this.#aliased.set(node, anchors.get(node.source));
      }
      if (node.tag && !/^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/.test(node.tag)) {
        throw refusal(`the tag ${node.tag} is not allowed. Quote the value.`);
      }
      if (isScalar(node) && node.type === "PLAIN" && node.comment?.startsWith("${{")) {
        throw refusal("the # before ${{ starts a comment, which would cut the value short. Quote the value.");
      }
      if (isMap(node)) this.#indexKeys(node);
    });
  }

  #indexKeys(map: YAMLMap): void {
    const pairs = new Map<string, Pair>();
    for (const pair of map.items) {
      const offset = (isNode(pair.key) ? pair.key : map).range?.[0] ?? 0;
      if (isCollection(pair.key)) {
        throw this.#errorAt(offset, "a key must be text. Quote a value that starts with {{.");
      }
      const isMerge = isScalar(pair.key) && typeof pair.key.value === "symbol";
      const key = isMerge ? MERGE_KEY : String(pair.key);
      if (pairs.has(key) && !isMerge) throw this.#errorAt(offset, `duplicate key ${key}.`);
      pairs.set(key, pair);
    }
    this.#pairs.set(map, pairs);
  }

  #hintAt(offset: number): string {
    if (this.text.includes("\u00a0")) {
      return " The file holds a no-break space, which YAML does not take for a space.";
    }
    const [line = ""] = this.text.slice(this.text.lastIndexOf("\n", offset) + 1).split("\n", 1);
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
