import { FRAGMENT_LENGTH_MIN } from "./cuts.ts";
import { isCutAt, isOpenAt, readingsAt, SPECIAL } from "./readings.ts";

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
      if (next === undefined) continue;
      const group = groups.get(next);
      if (group) group.push(spelling);
      else groups.set(next, [spelling]);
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

interface Path {
  from: Trie;
  at: number;
  afterBreak: boolean;
}

/** Follows every way of reading the text from `start`. A start of a `divisible` spelling counts before a cut. */
export function matchAt(root: Trie, text: string, start: number, divisible: ReadonlySet<string>): Match {
  const match = { end: start, isOpen: false };
  const paths: Path[] = [{ from: root, at: start, afterBreak: false }];
  let visits: Visits | undefined;

  for (const { from, at, afterBreak } of paths) {
    let trie: Trie | undefined = from;
    for (let position = at; trie; position++) {
      if (trie.isComplete) match.end = Math.max(match.end, position);
      const character = text[position];
      if (trie.branches.size === 0) break;
      if (character === undefined) {
        match.isOpen = true;
        break;
      }
      if (SPECIAL.includes(character)) {
        // Line breaks are passed over once in a row, or a stream of them would be held without end.
        const mayBreak = trie.depth > 0 && !(afterBreak && position === at);
        if (paths.length > 1) visits ??= new Visits();
        if (visits?.repeats(trie, mayBreak ? position : -position)) break;
        match.isOpen ||= isOpenAt(text, position, trie.depth > 0);
        const isFragment = trie.depth >= FRAGMENT_LENGTH_MIN && isCutAt(text, position);
        if (isFragment && trie.spellings.some((each) => divisible.has(each)))
          match.end = Math.max(match.end, position);
        for (const { meaning, length } of readingsAt(text, position, mayBreak)) {
          const next = trie.follow(meaning);
          if (next) paths.push({ from: next, at: position + length, afterBreak: meaning === "" });
        }
      }
      trie = trie.branches.get(character);
    }
  }
  return match;
}

/** A run of backslashes can be read in very many ways that meet again. */
class Visits {
  readonly #places = new Map<Trie, Set<number>>();

  repeats(trie: Trie, place: number): boolean {
    const places = this.#places.get(trie) ?? new Set();
    if (places.has(place)) return true;
    this.#places.set(trie, places.add(place));
    return false;
  }
}
