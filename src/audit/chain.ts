import { asHostFault } from "../base/errors.ts";
import { sha256 } from "../base/sha256.ts";
import { ReusableQuery } from "../store/reusable.ts";
import type { Store } from "../store/store.ts";
import {
  bodyOf,
  CHAIN_START,
  checkpointAfter,
  KINDS,
  type Line,
  type Link,
  lineAfter,
  linkOf,
  markerAfter,
  type Signer,
} from "./line.ts";
import { headQuery, lastSeq, type Row } from "./rows.ts";

const ROWS_PER_INSERT = 200;

export interface Appended {
  /** How many of the bodies went in. */
  stored: number;
  last?: Line;
  checkpoint?: Line;
  /** What was wrong with the end of the chain. */
  damage?: string;
  /** Why the rest did not go in. */
  error?: unknown;
}

/** Adds lines to the end of the chain. The store's write lock keeps processes in turn. */
export class Chain {
  readonly #head = new ReusableQuery<Row>();
  readonly #insert = new ReusableQuery();

  /**
   * `own` is the last line that the caller committed. With a signer, any `marker` and then a checkpoint follow the
   * bodies. It throws only for a fault of the host, after which the whole transaction may be gone.
   */
  async append(
    transaction: Store,
    bodies: readonly string[],
    own?: Line,
    signer?: Signer,
    marker?: string,
  ): Promise<Appended> {
    const appended: Appended = { stored: 0 };
    let bodiesStart: number | undefined;
    try {
      const { rows } = await this.#head.run(transaction, [], () => headQuery(transaction));
      const { link, damage } = endOfChain(rows[0], own);
      appended.damage = damage;
      const all = damage ? [bodyOf({ kind: KINDS.damage, reason: damage }), ...bodies] : bodies;
      bodiesStart = link.seq + all.length - bodies.length;
      let last: Line | undefined;
      const lines: Line[] = [];
      for (const body of all) {
        if (lines.length === ROWS_PER_INSERT) await this.#store(transaction, lines.splice(0));
        last = lineAfter(last ?? link, body);
        lines.push(last);
      }
      if (signer && marker) {
        last = markerAfter(last ?? link, marker, signer);
        lines.push(last);
      }
      const checkpoint = signer && checkpointAfter(last ?? link, signer);
      if (checkpoint) lines.push(checkpoint);
      await this.#store(transaction, lines);
      return { stored: bodies.length, last: checkpoint ?? last, checkpoint, damage };
    } catch (error) {
      if (asHostFault(error)) throw error;
      // Some lines may have gone in before the one that failed.
      if (bodiesStart !== undefined)
        appended.stored = Math.max(0, (await lastSeq(transaction)) - bodiesStart);
      return { ...appended, error };
    }
  }

  async #store(transaction: Store, lines: readonly Line[]): Promise<void> {
    if (lines.length === 0) return;
    const build = () =>
      transaction.insertInto("audit").values(lines.map(({ seq, text }) => ({ seq, line: text })));
    // `flatMap` takes several times as long.
    const parameters: unknown[] = [];
    for (const { seq, text } of lines) parameters.push(seq, text);
    const { numAffectedRows } = await this.#insert.run(transaction, parameters, build, lines.length);
    if (Number(numAffectedRows) !== lines.length) throw new Error("the store passed over an entry");
  }
}

/** A damaged row is left as it is and linked to by the hash of all its text, which no repair will match. */
function endOfChain(head: Row | undefined, own: Line | undefined): { link: Link; damage?: string } {
  if (own && head?.seq === own.seq && head.line === own.text) return { link: own };
  const link = head ? linkOf(head.line) : CHAIN_START;
  if (!link || (head && link.seq !== head.seq)) {
    const { seq, line } = head as Row;
    return { link: { seq, hash: sha256(line) }, damage: `entry ${seq} had been changed` };
  }
  if (own && link.seq <= own.seq) return { link, damage: `entry ${own.seq} had been removed or replaced` };
  return { link };
}
