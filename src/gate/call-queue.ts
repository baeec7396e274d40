import { setImmediate as nextTurn } from "node:timers/promises";
import type { ModelAction } from "./action.ts";
import type { GateParts } from "./ticket.ts";

export interface Waiter {
  readonly action: ModelAction;
  readonly sinceMs: number;
}

interface Entry<Answer> extends Waiter {
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Answers those that it can. If it throws, they all fail. */
type Judge<Answer> = (waiters: readonly Waiter[]) => Promise<Map<Waiter, Answer>>;

/** Room that another process frees, and a call that is no longer wanted, are found only by looking. */
const POLL_MS = { first: 5, longest: 200 };

/** One gate's calls that have no answer yet. They are judged together, so that many cost one commit or poll. */
export class CallQueue<Answer> {
  #entries: Entry<Answer>[] = [];
  #isServing = false;
  #hasChanged = false;
  #onChange = () => {};

  constructor(
    private readonly parts: Pick<GateParts, "signal" | "idle">,
    private readonly judge: Judge<Answer>,
  ) {}

  enter(action: ModelAction): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const entry = { action, sinceMs: Date.now(), resolve, reject };
      // Its step's timeout is running.
      if (action.step?.hasBegun) this.#entries.unshift(entry);
      else this.#entries.push(entry);
      if (this.#isServing) this.wake();
      else void this.#serve();
    });
  }

  /** There may be room now. */
  wake(): void {
    this.#hasChanged = true;
    this.#onChange();
  }

  async #serve(): Promise<void> {
    this.#isServing = true;
    let pollMs = POLL_MS.first;
    while (this.#entries.length > 0) {
      // Whatever else arrives in this turn of the loop is judged with it.
      await nextTurn();
      this.#hasChanged = false;
      const answered = await this.#answerSome();
      pollMs = answered.size > 0 ? POLL_MS.first : Math.min(2 * pollMs, POLL_MS.longest);
      if (answered.size > 0) this.#entries = this.#entries.filter((entry) => !answered.has(entry));
      if (this.#entries.length === 0 || this.#hasChanged) continue;
      await this.parts.idle(this.#change(pollMs * (0.5 + Math.random())));
    }
    this.#isServing = false;
  }

  async #answerSome(): Promise<Set<Waiter>> {
    const answered = new Set<Waiter>();
    const wanted: Entry<Answer>[] = [];
    for (const entry of this.#entries) {
      const signal = this.parts.signal.aborted ? this.parts.signal : entry.action.signal;
      if (signal?.aborted) {
        answered.add(entry);
        entry.reject(signal.reason);
      } else wanted.push(entry);
    }
    try {
      for (const [waiter, answer] of await this.judge(wanted)) {
        answered.add(waiter);
        (waiter as Entry<Answer>).resolve(answer);
      }
    } catch (error) {
      for (const entry of wanted) {
        answered.add(entry);
        entry.reject(error);
      }
    }
    return answered;
  }

  #change(atMostMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, atMostMs);
      this.#onChange = () => resolve(clearTimeout(timer));
    });
  }
}
