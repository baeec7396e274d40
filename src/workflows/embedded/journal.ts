import { setImmediate as nextTurn } from "node:timers/promises";
import { attemptId } from "../../base/ids.ts";
import { readEvents } from "../../events/read-events.ts";
import type { EventBody, EventOf, SessionEvent } from "../../events/schema.ts";
import type { Session } from "../../sessions/session.ts";

const ENTRIES = ["step_finished", "timer_ended", "run_cancelled", "run_retried"] as const;
const MARKS = ["step_started", "step_waiting", "timer_set"] as const;

/**
 * A failure makes the fan-outs and sub-workflows around it fail in turn, so an effect waits for those too. It waits
 * only so often, since a fan-out with `on_error: continue` may bring new failures for as long as it runs.
 */
const FAILURE_ROUNDS = 8;

/** The rest of a run's log, such as its calls, need not be read to know where it stands. */
export const JOURNAL_TYPES = [...ENTRIES, ...MARKS];

/** An event that moves the interpreter. */
export type Entry = EventOf<(typeof ENTRIES)[number]>;

/** An event that says how far something had got. */
export type Mark = EventOf<(typeof MARKS)[number]>;

export function keyOf(event: Mark | EventOf<"step_finished" | "timer_ended">): string {
  return "timer" in event ? event.timer : attemptId(event);
}

export interface Reader {
  deliver(entry: Entry): void;
  /** Resolves when the interpreter has acted on all that was delivered, if that takes more than a turn. */
  catchUp(): Promise<void> | undefined;
  /** All that was recorded has been delivered. */
  onSettled(): void;
  onFault(error: unknown): void;
}

const isEntry = (event: EventBody): event is Entry => ENTRIES.some((type) => type === event.type);
const isMark = (event: EventBody): event is Mark => MARKS.some((type) => type === event.type);

/**
 * Delivers the entries of a run's log, each when it is stored and in a turn of the event loop of its own. So
 * the interpreter has done all that follows from one before it gets the next, live and in a replay alike.
 */
export class Journal {
  readonly #unstored: Array<Entry & SessionEvent> = [];
  #isDelivering = false;
  #lastFailure: Promise<void> = Promise.resolve();
  readonly #onDelivered = new Map<Entry, () => void>();

  constructor(
    private readonly session: Session,
    private readonly reader: Reader,
  ) {
    // The event as it is stored, with its secrets masked, is the only one that a replay could give.
    session.log.subscribe((event) => isEntry(event) && this.#queue(event));
  }

  get isSettled(): boolean {
    return !this.#isDelivering;
  }

  /** Resolves once the interpreter has had every failure and cancellation now in the log, and has withdrawn what that stops. */
  async failuresDelivered(): Promise<void> {
    for (let round = 0; round < FAILURE_ROUNDS; round++) {
      const awaited = this.#lastFailure;
      await awaited;
      if (awaited === this.#lastFailure) return;
    }
  }

  async replay(onMark: (mark: Mark) => void): Promise<void> {
    await nextTurn();
    for await (const event of readEvents(this.session.store, this.session.id, JOURNAL_TYPES)) {
      if (isMark(event)) onMark(event);
      if (!isEntry(event)) continue;
      this.reader.deliver(event);
      await nextTurn();
    }
  }

  /** Stores all that is logged. Under `audit.required`, it throws if the trail does not have it. */
  async store(): Promise<void> {
    await this.session.log.flush();
    const { refusal } = this.session.audit;
    if (refusal) throw refusal;
  }

  #queue(entry: Entry & SessionEvent): void {
    if (entry.type === "run_cancelled" || (entry.type === "step_finished" && entry.error)) {
      this.#lastFailure = new Promise((resolve) => this.#onDelivered.set(entry, resolve));
    }
    this.#unstored.push(entry);
    if (!this.#isDelivering) void this.#deliverAll();
  }

  async #deliverAll(): Promise<void> {
    this.#isDelivering = true;
    // Whatever else finishes in this turn of the loop shares the commit.
    await nextTurn();
    while (this.#unstored.length > 0) {
      const entries = this.#unstored.splice(0);
      try {
        await this.store();
        const [first, ...rest] = entries.filter((entry) => !this.session.log.wasTakenBack(entry));
        // This turn has had no delivery yet.
        if (first) this.reader.deliver(first);
        for (const entry of rest) setImmediate(() => this.reader.deliver(entry));
      } catch (error) {
        this.reader.onFault(error);
      }
      await nextTurn();
      for (const entry of entries) {
        const onDelivered = this.#onDelivered.get(entry);
        if (onDelivered) void Promise.resolve(this.reader.catchUp()).then(onDelivered);
        this.#onDelivered.delete(entry);
      }
    }
    this.#isDelivering = false;
    this.reader.onSettled();
  }
}
