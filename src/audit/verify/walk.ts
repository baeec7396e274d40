import { CHAIN_START, FORMAT_VERSION, KINDS, type Link, linkOf, MARKERS, signedPart } from "../line.ts";
import { parseLine, type Recorded } from "../recorded.ts";
import type { Anchored } from "./anchored.ts";
import { Flaw } from "./flaw.ts";
import type { PublicKey } from "./public-key.ts";

const SIGNED_KINDS: readonly string[] = [KINDS.checkpoint, ...Object.values(MARKERS)];

/** Follows a chain from its start, in a file or in the store, and throws the first `Flaw`. */
export class Walk {
  last: Link = CHAIN_START;
  entries = 0;
  checkpoints = 0;
  /** How many entries follow the last checkpoint. */
  unsigned = 0;
  /** How many entries the trail itself says that it could not record. */
  lost = 0;
  /** One session's entries have others' between them. */
  allowsGaps = false;

  constructor(
    readonly key: PublicKey | undefined,
    readonly anchored: Anchored,
  ) {}

  /** Checks a line by itself. */
  read(text: string): Recorded {
    const link = linkOf(text);
    if (!link) throw this.#flawOfNext("was changed: it does not match its hash");
    const version = Number.parseInt(text.slice('{"v":'.length), 10);
    if (version !== FORMAT_VERSION) {
      throw this.#flawOfNext(`is in version ${version} of the format, which needs a newer Paddock`);
    }
    const entry = parseLine(text);
    if (entry?.seq !== link.seq) throw this.#flawOfNext("was changed: it is not an entry");
    return entry;
  }

  /** Checks that an entry comes next, and counts it. */
  follow(entry: Recorded, text: string): void {
    const { seq, kind } = entry;
    this.checkPlace(entry);
    if (SIGNED_KINDS.includes(kind)) this.checkSignature(entry, text);
    if (entry.export || kind === KINDS.export)
      throw new Flaw(`Entry ${seq} was inserted from an export.`, seq);
    if (kind === KINDS.damage) throw new Flaw(`Entry ${seq} records that ${entry.reason}.`, seq);
    this.anchored.check(entry);
    this.last = entry;
    this.entries++;
    this.unsigned = kind === KINDS.checkpoint ? 0 : this.unsigned + 1;
    if (kind === KINDS.checkpoint) this.checkpoints++;
    if (kind === KINDS.lost) this.lost += Number(entry.details?.entries) || 0;
  }

  checkPlace({ seq, prev }: Recorded): void {
    const expected = this.last.seq + 1;
    if (seq < expected) {
      throw new Flaw(
        `Entry ${seq} was inserted, repeated or moved: it comes after entry ${this.last.seq}.`,
        seq,
      );
    }
    if (seq > expected && !this.allowsGaps) {
      throw new Flaw(`Entry ${expected} was removed or moved: entry ${seq} stands in its place.`, expected);
    }
    if (seq === expected && prev !== this.last.hash) {
      throw new Flaw(`Entry ${seq} does not follow from the one before: one of the two was rewritten.`, seq);
    }
  }

  checkSignature({ seq, kind, key, sig }: Recorded, text: string): void {
    const what = kind === KINDS.checkpoint ? kind : `${kind} marker`;
    const flaw = (problem: string) => new Flaw(`The ${what} at entry ${seq} ${problem}.`, seq);
    if (sig === undefined) throw flaw("is not signed: it was forged");
    if (!this.key) throw flaw("cannot be checked: this installation's public key is missing");
    if (key !== this.key.id) {
      throw Object.assign(flaw(`was signed by another key than ${this.key.id}`), { isOtherKey: true });
    }
    if (!this.key.signed(signedPart(text), sig)) {
      throw flaw("has a false signature: it, or something since the checkpoint before, was rewritten");
    }
  }

  #flawOfNext(problem: string): Flaw {
    if (this.allowsGaps) return new Flaw(`The entry ${problem}.`);
    return new Flaw(`Entry ${this.last.seq + 1} ${problem}.`, this.last.seq + 1);
  }
}
