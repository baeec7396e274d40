import { createReadStream, statSync } from "node:fs";
import { ifPresent } from "../../base/errors.ts";
import { type Link, linkOf } from "../line.ts";
import { Flaw } from "./flaw.ts";
import { isTooLong, linesOf } from "./text-lines.ts";

/** What the anchors say that the trail holds. */
export class Anchored {
  /** The files and servers that have been read. */
  readonly #places: string[] = [];
  /** By entry: a character for the place's number, then the hash. A million checkpoints must fit in memory. */
  readonly #claims = new Map<number, string>();
  /** Claims that differ from an earlier one for the same entry. One of the two will fail. */
  readonly #rivals = new Map<number, string>();
  #latest = 0;
  /** How many checkpoints of the trail have been found in an anchor. */
  matched = 0;

  /** Returns how many checkpoints the file holds. */
  async read(file: string): Promise<number> {
    if (!ifPresent(() => statSync(file))?.isFile()) return 0;
    const claim = this.from(file);
    let found = 0;
    for await (const lines of linesOf(createReadStream(file))) {
      for (const line of lines) {
        // A write that was cut short leaves the start of a line, to which the next one is joined.
        if (!line.endsWith("\n") && !isTooLong(line)) continue;
        const link = linkOf(line.slice(Math.max(0, line.lastIndexOf('{"v":'))).trimEnd());
        if (!link) throw new Flaw(`Line ${found + 1} of the anchor ${file} was changed.`);
        claim(link);
        found++;
      }
    }
    return found;
  }

  /** Gives the function that takes the checkpoints of one file, or of one server. */
  from(place: string): (link: Link) => void {
    const placeNumber = this.#places.push(place) - 1;
    return ({ seq, hash }) => this.#add(seq, claimOf(placeNumber, hash));
  }

  #add(seq: number, claim: string): void {
    const earlier = this.#claims.get(seq);
    if (earlier === undefined) this.#claims.set(seq, claim);
    else if (earlier.slice(1) !== claim.slice(1)) this.#rivals.set(seq, claim);
    this.#latest = Math.max(this.#latest, seq);
  }

  check(link: Link): void {
    this.requireAgreement(link);
    if (this.#claims.has(link.seq)) this.matched++;
  }

  requireAgreement({ seq, hash }: Link): void {
    const first = this.#claims.get(seq);
    if (first === undefined) return;
    const actual = claimOf(0, hash).slice(1);
    const broken = [first, this.#rivals.get(seq)].find((claim) => claim && claim.slice(1) !== actual);
    if (broken) {
      const cause = "the trail was rebuilt, or cut and then added to";
      throw new Flaw(
        `Entry ${seq} is not the checkpoint that ${this.#placeOf(broken)} anchors: ${cause}.`,
        seq,
      );
    }
  }

  checkEnd(lastSeq: number): void {
    if (this.#latest <= lastSeq) return;
    const anchored = `${this.#placeOf(this.#claims.get(this.#latest) ?? "")} anchors entry ${this.#latest}`;
    const message =
      lastSeq === 0
        ? `The trail is empty, but ${anchored}: the store was emptied or deleted.`
        : `The trail ends at entry ${lastSeq}, but ${anchored}: its end was cut off.`;
    throw new Flaw(message, lastSeq + 1);
  }

  #placeOf(claim: string): string | undefined {
    return this.#places[claim.charCodeAt(0)];
  }
}

function claimOf(placeNumber: number, hash: string): string {
  return String.fromCharCode(placeNumber, ...Buffer.from(hash, "hex"));
}
