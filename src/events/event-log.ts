import type { CompiledQuery } from "kysely";
import type { Redactor } from "../base/redactor.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import type { EventBody, SessionEvent } from "./schema.ts";
import { withoutTranscript } from "./transcript.ts";

export type EventListener = (event: SessionEvent) => void;

export interface EventLogOptions {
  store: Store;
  redactor: Redactor;
  transcripts: boolean;
}

/** Streamed text waits this long at most, so that it is written in batches. */
const FLUSH_DELAY_MS = 100;
const ROWS_PER_INSERT = 200;

/** Appends to one session's log. Only the holder of the session's lock opens it. */
export class EventLog {
  readonly #unwritten: Tables["events"][] = [];
  readonly #listeners: EventListener[] = [];
  readonly #inserts = new Map<number, CompiledQuery>();
  #writing: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly sessionId: string,
    private lastSeq: number,
    private readonly options: EventLogOptions,
  ) {}

  static async open(sessionId: string, options: EventLogOptions): Promise<EventLog> {
    const last = await options.store
      .selectFrom("events")
      .select((select) => select.fn.max("seq").as("seq"))
      .where("session_id", "=", sessionId)
      .executeTakeFirst();
    return new EventLog(sessionId, last?.seq ?? 0, options);
  }

  get redactor(): Redactor {
    return this.options.redactor;
  }

  subscribe(listener: EventListener): void {
    this.#listeners.push(listener);
  }

  /** Shows the event at once and stores it soon. Await `flush` where it must be stored first. */
  append(unredacted: EventBody): void {
    const body = this.redactor.value(unredacted);
    const envelope = { session_id: this.sessionId, seq: ++this.lastSeq, at: new Date().toISOString() };
    const stored = this.options.transcripts ? body : withoutTranscript(body);
    if (stored) {
      this.#unwritten.push({ ...envelope, type: stored.type, data: JSON.stringify(stored) });
      // Rows that fail here stay queued, and the next awaited flush reports the failure.
      this.#timer ??= setTimeout(() => this.flush().catch(() => {}), FLUSH_DELAY_MS).unref();
    }
    const event = { ...body, ...envelope };
    for (const listener of this.#listeners) listener(event);
  }

  warn(message: string): void {
    this.append({ type: "notice", level: "warning", message });
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const written = this.#writing.then(() => this.#write());
    this.#writing = written.catch(() => {});
    return written;
  }

  async #write(): Promise<void> {
    while (this.#unwritten.length > 0) {
      const rows = this.#unwritten.slice(0, ROWS_PER_INSERT);
      await this.#insert(rows);
      this.#unwritten.splice(0, rows.length);
    }
  }

  /** Compiling a query takes as long as running it, and its text depends only on the number of rows. */
  async #insert(rows: readonly Tables["events"][]): Promise<void> {
    const { store } = this.options;
    const query = this.#inserts.get(rows.length) ?? store.insertInto("events").values(rows).compile();
    this.#inserts.set(rows.length, query);
    await store.executeQuery({ ...query, parameters: rows.flatMap(Object.values) });
  }
}
