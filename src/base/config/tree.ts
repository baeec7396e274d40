import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  Scalar,
  type YAMLMap,
} from "yaml";
import { LIMITS } from "../limits.ts";

export const NEEDS_QUOTES = "a value that starts with * needs quotes";

const ALLOWED_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;

interface Anchor {
  node: Node;
  /** Its length with its own aliases written out. It is unknown until its end. */
  characters?: number;
}

const startOf = (node: Node) => node.range?.[0] ?? 0;

/**
 * Checks a file's nodes, indexes their keys, and puts in each alias's place the node that it stands for.
 * The parser's own handling of aliases takes quadratic time, and counts their uses rather than their size.
 */
export class Tree {
  /** Where the first text is that a comment cuts off before an expression. */
  cutExpression: number | undefined;
  readonly #pairs = new Map<unknown, Map<string, Pair>>();
  readonly #anchors = new Map<string, Anchor>();
  #aliasCharacters = 0;

  constructor(
    private readonly text: string,
    private readonly errorAt: (offset: number, problem: string) => Error,
  ) {}

  /** A merged one too. */
  pairIn(map: unknown, key: PropertyKey): Pair | undefined {
    return this.#pairs.get(map)?.get(String(key));
  }

  /** Gives what takes the node's place. `isExtension` holds under a key that begins with `x-`. */
  settle(node: unknown, isExtension = false): unknown {
    if (!isNode(node)) return node;
    if (isAlias(node)) return this.#resolve(node.source, startOf(node));
    if (node.tag && !ALLOWED_TAG.test(node.tag)) {
      throw this.errorAt(startOf(node), `the tag ${node.tag} is not allowed. Quote the value.`);
    }
    const anchor: Anchor = { node };
    if (node.anchor) this.#anchors.set(node.anchor, anchor);
    const before = this.#aliasCharacters;
    if (isMap(node)) this.#settleMap(node, isExtension);
    else if (isSeq(node)) node.items = node.items.map((item) => this.settle(item, isExtension));
    else if (isCutShort(node, this.text)) this.cutExpression ??= startOf(node);
    anchor.characters = (node.range?.[1] ?? 0) - startOf(node) + this.#aliasCharacters - before;
    return node;
  }

  #resolve(name: string, offset: number): Node {
    const { node, characters } = this.#anchors.get(name) ?? {};
    if (!node) throw this.errorAt(offset, `${NEEDS_QUOTES}: write "*${name}".`);
    if (characters === undefined)
      throw this.errorAt(offset, `*${name} is inside the value that it stands for.`);
    this.#repeat(characters, offset);
    return node;
  }

  #repeat(characters: number, offset: number): void {
    this.#aliasCharacters += characters;
    if (this.#aliasCharacters <= LIMITS.configAliasCharacters) return;
    throw this.errorAt(
      offset,
      `its aliases and merges stand for over ${LIMITS.configAliasCharacters} characters.`,
    );
  }

  #settleMap(map: YAMLMap, isExtension: boolean): void {
    const pairs = new Map<string, Pair>();
    const merged: unknown[] = [];
    for (const pair of map.items) {
      const offset = startOf(isNode(pair.key) ? pair.key : map);
      pair.key = this.settle(pair.key, isExtension);
      if (isCollection(pair.key)) {
        if (!isExtension)
          throw this.errorAt(offset, "a key must be text. Quote a value that starts with {{.");
        // Nothing reads it, and the parser would write it out again at each level.
        pair.key = new Scalar(`(key at ${offset})`);
      }
      const key = String(pair.key);
      pair.value = this.settle(pair.value, isExtension || key.startsWith("x-"));
      if (isScalar(pair.key) && typeof pair.key.value === "symbol") merged.push(pair.value);
      else if (pairs.has(key)) throw this.errorAt(offset, `duplicate key ${key}.`);
      else pairs.set(key, pair);
    }
    for (const source of merged.flatMap((value) => (isSeq(value) ? value.items : [value]))) {
      for (const [key, pair] of this.#pairs.get(source) ?? []) {
        this.#repeat(key.length, startOf(map));
        if (!pairs.has(key)) pairs.set(key, pair);
      }
    }
    this.#pairs.set(map, pairs);
  }
}

/** A comment that is meant as one has a space after its `#`, or is a line of its own that was switched off. */
function isCutShort({ type, value, range }: Scalar, text: string): boolean {
  if (type !== "PLAIN" || typeof value !== "string" || !range) return false;
  return /^(?:\s+#|[ \t]+#\S.*)\$\{\{/.test(text.slice(range[1], range[2]));
}
