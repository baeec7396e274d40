import { CUT_END, FRAGMENT_LENGTH_MIN } from "./cuts.ts";
import { READING_STARTS } from "./readings.ts";
import { spellingsOf } from "./spellings.ts";
import { type Match, matchAt, Trie } from "./trie.ts";

/** An escape, or the end of the note of a cut. No secret begins with white space. */
const OTHER_BEGINNINGS = /%|\\(?![nrt])|\n(?<= cut\]\n)/;

function anyOf(characters: Iterable<string>): string {
  const codes = [...characters].map((character) => character.charCodeAt(0).toString(16).padStart(4, "0"));
  return `[${codes.map((code) => `\\u${code}`).join("")}]`;
}

/** Finds a fixed set of secrets, in time that hardly depends on how many there are. */
export class Finder {
  readonly #root: Trie;
  /** Passes quickly over all the places where no secret can begin, judging by two characters. */
  readonly #beginnings: RegExp;
  /** The spellings that are also found in part, beside a cut. */
  readonly #divisible: ReadonlySet<string>;

  constructor(values: Iterable<string>, divisible: Iterable<string>) {
    this.#divisible = new Set([...divisible].flatMap(spellingsOf));
    this.#root = new Trie([...new Set([...values].flatMap(spellingsOf))]);
    const pairs = [...this.#root.branches].map(
      ([first, { branches }]) => `${anyOf(first)}(?=${anyOf([...branches.keys(), ...READING_STARTS])}|$)`,
    );
    this.#beginnings = new RegExp([...pairs, OTHER_BEGINNINGS.source].join("|"), "g");
  }

  /** Calls back, in order, for each secret and each possible start of one, until `visit` returns false. */
  scan(text: string, from: number, visit: (start: number, match: Match) => boolean): void {
    const beginnings = this.#beginnings;
    // One character earlier, to see a cut that ends just there.
    beginnings.lastIndex = text.endsWith(CUT_END, from) ? from - 1 : from;
    while (beginnings.test(text)) {
      const isAfterCut = text.endsWith(CUT_END, beginnings.lastIndex);
      const start = beginnings.lastIndex - (isAfterCut ? 0 : 1);
      const match = isAfterCut
        ? this.#matchTail(text, start)
        : matchAt(this.#root, text, start, this.#divisible);
      if ((match.end > start || match.isOpen) && !visit(start, match)) return;
    }
  }

  #matchTail(text: string, start: number): Match {
    const first = text[start];
    if (first === undefined) return { end: start, isOpen: true };
    const tails: string[] = [];
    for (const spelling of this.#divisible) {
      const last = spelling.length - FRAGMENT_LENGTH_MIN;
      for (let at = spelling.indexOf(first); at !== -1 && at <= last; at = spelling.indexOf(first, at + 1)) {
        tails.push(spelling.slice(at));
      }
    }
    return matchAt(new Trie([...this.#root.spellings, ...tails]), text, start, new Set(tails));
  }
}
