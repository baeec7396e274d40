import { LIMITS } from "../base/limits.ts";
import { bodyOf } from "./line.ts";
import { type Loss, lossEntry } from "./losses.ts";

/** The entries that have yet to be stored. Past its limit it only counts them. */
export class Backlog {
  readonly #bodies: string[] = [];
  #bytes = 0;
  #dropped = 0;
  #session: string | undefined;

  /** What would be lost if the process ended now. */
  get unstored(): Loss {
    return { entries: this.#bodies.length + this.#dropped, session: this.#session };
  }

  get isEmpty(): boolean {
    return this.#bodies.length + this.#dropped === 0;
  }

  add(body: string, session: string | undefined): void {
    this.#session ??= session;
    if (this.#dropped > 0 || this.#bytes + body.length > LIMITS.auditBacklogBytes) {
      this.#dropped++;
      return;
    }
    this.#bodies.push(body);
    this.#bytes += body.length;
  }

  /** For one that was added since the last commit. */
  takeBack(body: string): void {
    const index = this.#bodies.lastIndexOf(body);
    if (index === -1) {
      this.#dropped--;
      return;
    }
    this.#bodies.splice(index, 1);
    this.#bytes -= body.length;
  }

  /** All that is waiting, ending with the count of any that were dropped. `remove` takes how many were stored. */
  peek(): { bodies: string[]; dropped: number; remove(stored: number): void } {
    const kept = this.#bodies.length;
    const dropped = this.#dropped;
    const marker =
      dropped > 0 ? [bodyOf({ ...lossEntry({ entries: dropped, session: this.#session }) })] : [];
    return {
      bodies: [...this.#bodies, ...marker],
      dropped,
      remove: (stored) => {
        for (const body of this.#bodies.splice(0, Math.min(stored, kept))) this.#bytes -= body.length;
        if (stored > kept) this.#dropped -= dropped;
      },
    };
  }
}
