import type { PaddockError } from "../../base/errors.ts";

/** How a turn's calls have gone. */
export class Course {
  /** Once it is set, every call is refused with it. */
  stopReason: PaddockError | undefined;
  lastFailure: PaddockError | undefined;
  readonly #lowered = new Set<Promise<unknown>>();

  constructor(private readonly onStop: (reason: PaddockError) => void) {}

  fail(reason: PaddockError, endsTurn: boolean): void {
    this.lastFailure = reason;
    if (!endsTurn || this.stopReason) return;
    this.stopReason = reason;
    this.onStop(reason);
  }

  /** `settled` must not reject. */
  addLowered(settled: Promise<unknown>): void {
    this.#lowered.add(settled);
    void settled.then(() => this.#lowered.delete(settled));
  }

  async lowered(): Promise<void> {
    while (this.#lowered.size > 0) await Promise.all(this.#lowered);
  }
}
