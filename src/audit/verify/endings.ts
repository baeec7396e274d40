import { KINDS } from "../line.ts";
import type { Recorded } from "../recorded.ts";
import { Flaw } from "./flaw.ts";

/**
 * A session that ends in good order signs and anchors its result before it lets go of its lock. A chain that was
 * rebuilt without the key has results with neither.
 */
export class Endings {
  #first: Recorded | undefined;
  #unsigned: Recorded | undefined;

  /** `wasSigned` says whether a result's process is known to have got as far as its checkpoint. */
  constructor(private readonly wasSigned: (result: Recorded) => boolean) {}

  see(entry: Recorded): void {
    if (entry.kind === KINDS.checkpoint) this.#unsigned = undefined;
    if (entry.kind !== "result" || !this.wasSigned(entry)) return;
    this.#first ??= entry;
    this.#unsigned ??= entry;
  }

  requireSigned(): void {
    if (!this.#unsigned) return;
    const { session, seq } = this.#unsigned;
    const cause = "the checkpoints were removed, and the entries may have been rewritten";
    throw new Flaw(`Session ${session} ended at entry ${seq}, but no checkpoint follows: ${cause}.`, seq);
  }

  /** For an anchor that holds no checkpoint. */
  requireNone(anchor: string): void {
    if (!this.#first) return;
    throw new Flaw(`Session ${this.#first.session} ended, but the anchor ${anchor} is missing or empty.`);
  }
}
