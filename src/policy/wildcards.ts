/** A pattern as the plain pieces between its stars: `a*b` is `["a", "b"]`. */
export type Wildcard = readonly string[];

/** Takes each piece at its first place, which is never wrong, so nothing is tried twice. */
export function fits(pieces: Wildcard, text: string): boolean {
  const head = pieces[0] ?? "";
  if (pieces.length === 1) return text === head;
  const tail = pieces.at(-1) ?? "";
  if (!text.startsWith(head) || !text.endsWith(tail)) return false;
  let position = head.length;
  for (let index = 1; index < pieces.length - 1; index++) {
    const piece = pieces[index] ?? "";
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return position <= text.length - tail.length;
}

/** `*` stands for any run of characters. */
export function matchesWildcard(pattern: string, text: string): boolean {
  return fits(pattern.split("*"), text);
}

/** Whether some text fits both. With a star in each, only their two ends can disagree. */
export function overlap(a: Wildcard, b: Wildcard): boolean {
  const [headA = "", headB = "", tailA = "", tailB = ""] = [a[0], b[0], a.at(-1), b.at(-1)];
  if (a.length === 1) return fits(b, headA);
  if (b.length === 1) return fits(a, headB);
  const headsAgree = headA.startsWith(headB) || headB.startsWith(headA);
  return headsAgree && (tailA.endsWith(tailB) || tailB.endsWith(tailA));
}

export interface Entry {
  pieces: Wildcard;
  /** Its rule's place in the list. */
  index: number;
}

/** Many patterns, kept by how they begin, so that a look-up tries only those that could fit. */
export class WildcardSet {
  readonly #byHead = new Map<string, Entry[]>();
  readonly #headLengths: number[];
  readonly #heads: string[];

  constructor(readonly entries: readonly Entry[]) {
    for (const entry of entries) {
      const head = entry.pieces[0] ?? "";
      const others = this.#byHead.get(head);
      if (others) others.push(entry);
      else this.#byHead.set(head, [entry]);
    }
    this.#heads = [...this.#byHead.keys()].sort();
    this.#headLengths = [...new Set(this.#heads.map((head) => head.length))].sort((a, b) => a - b);
  }

  /** The first in the list that the text fits. */
  match(text: string): Entry | undefined {
    return this.#startingWithin(text, ({ pieces }) => fits(pieces, text));
  }

  /** One that passes the test, among those that could fit a text with this beginning. */
  find(beginning: string, test: (entry: Entry) => boolean): Entry | undefined {
    let found = this.#startingWithin(beginning, test);
    for (let position = this.#firstHeadAfter(beginning); !found; position++) {
      const head = this.#heads[position];
      if (!head?.startsWith(beginning)) break;
      found = this.#byHead.get(head)?.find(test);
    }
    return found;
  }

  #startingWithin(text: string, test: (entry: Entry) => boolean): Entry | undefined {
    let first: Entry | undefined;
    for (const length of this.#headLengths) {
      if (length > text.length) break;
      const found = this.#byHead.get(text.slice(0, length))?.find(test);
      if (found && (!first || found.index < first.index)) first = found;
    }
    return first;
  }

  #firstHeadAfter(text: string): number {
    let [low, high] = [0, this.#heads.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#heads[middle] ?? "") <= text) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
