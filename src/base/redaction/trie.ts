import { isCutAt, isOpenAt, readingsAt, SPECIAL } from "./readings.ts";

/** Beside a cut, this much of a secret is enough to know it by. */
export const FRAGMENT_LENGTH_MIN = 8;

/** The spellings that share their first `depth` characters. It branches only where a text leads. */
export class Trie {
  readonly isComplete: boolean;
  #branches: Map<string, Trie> | undefined;

  constructor(
    readonly spellings: readonly string[],
    readonly depth = 0,
  ) {
    this.isComplete = spellings.some(({ length }) => length === depth);
  }

  get branches(): ReadonlyMap<string, Trie> {
    if (this.#branches) return this.#branches;
    const groups = new Map<string, string[]>();
    for (const spelling of this.spellings) {
      const next = spelling[this.depth];
      if (next !== undefined && !groups.get(next)?.push(spelling)) groups.set(next, [spelling]);
    }
    this.#branches = new Map([...groups].map(([next, group]) => [next, new Trie(group, this.depth + 1)]));
    return this.#branches;
  }

  follow(characters: string): Trie | undefined {
    return characters.split("").reduce<Trie | undefined>((trie, next) => trie?.branches.get(next), this);
  }
}

export interface Match {
  /** Where the longest secret ends. With none, where the search began. */
  end: number;
  /** More text could make it longer. */
  isOpen: boolean;
}

/** Follows every way of reading the text from `start`. */
export function matchAt(root: Trie, text: string, start: number): Match {
  const match = { end: start, isOpen: false };
  const paths = [{ from: root, at: start, afterBreak: false }];
  // A run of backslashes can be read in very many ways that meet again.
  let tried: Map<Trie, Set<number>> | undefined;

  for (const { from, at, afterBreak } of paths) {
    let trie: Trie | undefined = from;
    for (let position = at; trie; position++) {
      if (trie.isComplete) match.end = Math.max(match.end, position);
      const character = text[position];
      if (character === undefined) {
        match.isOpen ||= trie.branches.size > 0;
        break;
      }
      if (SPECIAL.includes(character) && trie.branches.size > 0) {
        const isWithin = trie.depth > 0;
        match.isOpen ||= isOpenAt(text, position, isWithin);
        if (trie.depth >= FRAGMENT_LENGTH_MIN && isCutAt(text, position)) {
          match.end = Math.max(match.end, position);
        }
        for (const { meaning, length } of readingsAt(text, position, isWithin)) {
          const next = trie.follow(meaning);
          // Line breaks are passed over once in a row, or a stream of them would be held without end.
          const isBreak = meaning === "";
          if (!next || (isBreak && afterBreak && position === at)) continue;
          tried ??= new Map();
          const positions = tried.get(next) ?? new Set();
          const after = position + length;
          if (!positions.has(after)) paths.push({ from: next, at: after, afterBreak: isBreak });
          tried.set(next, positions.add(after));
        }
      }
      trie = trie.branches.get(character);
    }
  }
  return match;
}
