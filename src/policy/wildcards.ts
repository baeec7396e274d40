/** A pattern as the plain pieces between its stars: `a*b` is `["a", "b"]`. */
export type Wildcard = readonly string[];

/** Takes each piece at its first place, which is never wrong, so nothing is tried twice. */
function fits(pieces: Wildcard, text: string): boolean {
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

interface Branch {
  entries: Entry[];
  next: Map<number, Branch> | undefined;
}

/** Beyond this many characters, telling patterns apart would cost more memory than it saves time. */
const TREE_DEPTH = 40;

/** Many patterns, in a tree by how they begin, so that a look-up tries only those that could fit. */
export class WildcardSet {
  readonly #root: Branch = { entries: [], next: undefined };

  constructor(readonly entries: readonly Entry[]) {
    for (const entry of entries) {
      const head = entry.pieces[0] ?? "";
      let branch = this.#root;
      for (let at = 0; at < Math.min(head.length, TREE_DEPTH); at++) {
        branch.next ??= new Map();
        const child = branch.next.get(head.charCodeAt(at)) ?? { entries: [], next: undefined };
        branch.next.set(head.charCodeAt(at), child);
        branch = child;
      }
      branch.entries.push(entry);
    }
  }

  /** The first in the list that the text fits. */
  match(text: string): Entry | undefined {
    let first: Entry | undefined;
    let branch: Branch | undefined = this.#root;
    for (let at = 0; branch; at++) {
      for (const entry of branch.entries) {
        if ((!first || entry.index < first.index) && fits(entry.pieces, text)) first = entry;
      }
      branch = branch.next?.get(text.charCodeAt(at));
    }
    return first;
  }

  /** One that passes the test, among those that could fit a text with this beginning. */
  find(beginning: string, test: (entry: Entry) => boolean): Entry | undefined {
    let branch: Branch | undefined = this.#root;
    for (let at = 0; branch && at < beginning.length; at++) {
      const found = branch.entries.find(test);
      if (found) return found;
      branch = branch.next?.get(beginning.charCodeAt(at));
    }
    return branch && findBelow(branch, test);
  }
}

function findBelow({ entries, next }: Branch, test: (entry: Entry) => boolean): Entry | undefined {
  let found = entries.find(test);
  for (const child of next?.values() ?? []) found ??= findBelow(child, test);
  return found;
}
