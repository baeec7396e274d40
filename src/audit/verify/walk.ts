import { CHAIN_START, FORMAT_VERSION, KINDS, type Link, linkOf, MARKERS, signedPart } from "../line.ts";
import { type Cut, cutSchema, parseLine, type Recorded } from "../recorded.ts";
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
  /** The last entry that is missing from the start. Only a marker further on can account for that. */
  start: Link = CHAIN_START;
  /** How far the markers say that the start was pruned. */
  pruned: Cut = { seq: 0, hash: CHAIN_START.hash, before: "" };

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
    if (this.entries === 0 && seq > 1 && !this.allowsGaps)
      this.#startAfter({ seq: seq - 1, hash: entry.prev });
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
    if (kind === MARKERS.head) this.#takeCut(entry);
  }

  /** Call at the end. The marker's signature covers the chain back to the start, so no other start fits it. */
  checkStart(): void {
    const { start, pruned } = this;
    if (start.seq <= pruned.seq) return;
    const beyond = pruned.seq > 0 ? `, beyond the first ${pruned.seq}` : "";
    const message = `No marker accounts for the entries before ${start.seq + 1}${beyond}. They were removed or moved, or their marker was.`;
    const flaw = new Flaw(message, pruned.seq + 1);
    throw Object.assign(flaw, { isAtStart: true });
  }

  #startAfter(link: Link): void {
    this.anchored.requireAgreement(link);
    this.start = link;
    this.last = link;
  }

  #takeCut({ seq, details }: Recorded): void {
    const cut = cutSchema.safeParse(details).data;
    if (!cut) throw new Flaw(`Entry ${seq} does not say what was pruned.`, seq);
    if (cut.seq > this.pruned.seq) this.pruned = cut;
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
