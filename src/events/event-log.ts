import type { Redactor } from "../base/redactor.ts";
import { inParallel } from "../bucket/in-parallel.ts";
import { Batch, type Writer } from "../store/batch.ts";
import { behindFence, type Fence } from "../store/fence.ts";
import { Inserter } from "../store/reusable.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { isForBucket, shareBucket, shelve } from "./large-values.ts";
import { lastSeqOf } from "./last-seq.ts";
import { redactRecord } from "./redact.ts";
import type { EventBody, SessionEvent } from "./schema.ts";
import { withoutTranscript } from "./transcript.ts";

export type EventListener = (event: SessionEvent) => void;

export interface EventLogOptions {
  store: Store;
  redactor: Redactor;
  transcripts: boolean;
}

interface Fleeting {
  /** Nothing is stored: only the log's listeners see its events. */
  isFleeting?: boolean;
}

/** Appends to one session's log. Only the holder of the session's lock opens it. */
export class EventLog implements Writer {
  /** What else must be stored with the events joins this. */
  readonly batch: Batch;
  /** For reading what earlier turns logged, and for what only the holder may write. */
  readonly store: Store;
  readonly #queued: Tables["events"][] = [];
  /** The queued rows that are yet to be offered to the bucket, each with what of it must stay in the store. */
  readonly #large = new Map<Tables["events"], object>();
  /** The event that `prepareFor` has put in the bucket already, with what its row will hold. */
  #ahead: { data: string; stored: string } | undefined;
  readonly #takenBack = new Set<number>();
  readonly #listeners = new Set<EventListener>();
  readonly #rows = new Inserter("events");

  constructor(
    readonly sessionId: string,
    public lastSeq: number,
    private readonly options: EventLogOptions & Fleeting,
    fence?: Fence,
  ) {
    this.store = fence ? behindFence(options.store, fence) : options.store;
    if (fence) shareBucket(options.store, this.store);
    this.batch = new Batch(options.store, fence);
    this.batch.join(this);
  }

  static async open(sessionId: string, options: EventLogOptions, fence?: Fence): Promise<EventLog> {
    return new EventLog(sessionId, await lastSeqOf(options.store, sessionId), options, fence);
  }

  get redactor(): Redactor {
    return this.options.redactor;
  }

  /** Returns the function that ends it. */
  subscribe(listener: EventListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Shows the event at once and stores it soon. Await `flush` where it must be stored first. */
  append(unredacted: EventBody): void {
    const body = redactRecord(this.redactor, unredacted);
    const [session_id, seq, at] = [this.sessionId, ++this.lastSeq, new Date().toISOString()];
    const stored = this.options.transcripts ? body : withoutTranscript(body);
    if (stored && !this.options.isFleeting) {
      const row = { session_id, seq, at, type: stored.type, data: JSON.stringify(stored) };
      this.#queued.push(row);
      if (row.data === this.#ahead?.data) row.data = this.#ahead.stored;
      else if (isForBucket(this.store, row.data) && mayLeaveStore(stored))
        this.#large.set(row, headOf(stored));
      this.batch.commitSoon();
    }
    this.batch.undos?.push(() => this.#takeBack(seq));
    // V8 takes ten times as long to add fields after a leading spread.
    const event = Object.assign({}, body, { session_id, seq, at });
    for (const listener of this.#listeners) listener(event);
  }

  /** For an event that tells of a change in `transaction`. If that fails, the event is never stored. */
  appendIn(transaction: Store, event: EventBody): void {
    this.batch.tie(transaction, () => this.append(event));
  }

  /** Whether it went with its transaction. A listener that acts only on what is stored must ask, after a flush. */
  wasTakenBack({ seq }: Pick<SessionEvent, "seq">): boolean {
    return this.#takenBack.has(seq);
  }

  #takeBack(seq: number): void {
    this.#takenBack.add(seq);
    const index = this.#queued.findIndex((row) => row.seq === seq);
    if (index === -1) return;
    for (const row of this.#queued.splice(index, 1)) this.#large.delete(row);
  }

  warn(message: string): void {
    this.append({ type: "notice", level: "warning", message });
  }

  flush(): Promise<void> {
    return this.batch.commit();
  }

  get hasQueued(): boolean {
    return this.#queued.length > 0;
  }

  /** For an event that may be large, and is about to be appended within a transaction. */
  async prepareFor(event: EventBody): Promise<void> {
    const data = JSON.stringify(redactRecord(this.redactor, event));
    if (!this.options.transcripts || !isForBucket(this.store, data) || !mayLeaveStore(event)) return;
    this.#ahead = { data, stored: await shelve(this.store, this.sessionId, data, headOf(event)) };
  }

  prepare(): Promise<void> | undefined {
    return this.#large.size > 0 ? this.#shelveLarge() : undefined;
  }

  async #shelveLarge(): Promise<void> {
    while (this.#large.size > 0) {
      const large = [...this.#large];
      this.#large.clear();
      await inParallel(large, async ([row, head]) => {
        row.data = await shelve(this.store, this.sessionId, row.data, head);
      });
    }
  }

  /** A large row that has come since `prepare` is stored as it is. */
  async write(transaction: Store): Promise<() => void> {
    this.#large.clear();
    const rows = [...this.#queued];
    await this.#rows.insert(transaction, rows);
    return () => this.#queued.splice(0, rows.length);
  }
}

/** None of these is read in a transaction. A turn's result is, but only a run's has outputs that can be large. */
function mayLeaveStore(event: EventBody): boolean {
  if (event.type === "result") return Object.keys(event.outputs).length > 0;
  return ["step_finished", "tool_call", "tool_result", "reply", "attached", "history"].includes(event.type);
}

/** The store finds a step's events by how they begin. */
function headOf(event: EventBody): object {
  return { type: event.type, step: event.type === "step_finished" ? event.step : undefined };
}
