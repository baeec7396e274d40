import { setImmediate as nextTurn } from "node:timers/promises";
import { LIMITS } from "../../base/limits.ts";
import { Unreadable } from "../git/objects.ts";

const STRETCH_MS = 20;

/** An agent decides how much work its commits are, so that work lets a server's other sessions run, and has an end. */
export class Pace {
  readonly #deadline = performance.now() + LIMITS.gitReadSeconds * 1000;
  #pauseAt = performance.now() + STRETCH_MS;

  async step(): Promise<void> {
    if (performance.now() < this.#pauseAt) return;
    if (this.#pauseAt > this.#deadline)
      throw new Unreadable(`they take over ${LIMITS.gitReadSeconds} s to read`);
    await nextTurn();
    this.#pauseAt = performance.now() + STRETCH_MS;
  }
}
