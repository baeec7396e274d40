import type { SessionEvent } from "../events/schema.ts";

/** A session's latest events in memory, shared by its followers. Each follower keeps only its own position. */
export class Channel {
  /** Followers and writers that are using it. */
  users = 0;
  /** This process is writing the session, so the store has nothing newer that may be shown. */
  isLive = false;
  /** Counts the changes, so that none is missed between a read and a wait. */
  version = 0;
  /** Every event after this one is in memory. */
  base = Number.POSITIVE_INFINITY;
  /** The session was removed, and this is what its followers are told. */
  gone: Error | undefined;
  #events: Array<{ event: SessionEvent; bytes: number }> = [];
  #bytes = 0;
  readonly #sleepers = new Set<() => void>();

  constructor(private readonly bytesMax: number) {}

  /** The last event in memory. */
  get head(): number {
    return this.base + this.#events.length;
  }

  /** Another process may have written since this one last did, and then what is in memory has a gap after it. */
  continueFrom(lastSeq: number): void {
    if (this.head === lastSeq) return;
    this.base = lastSeq;
    this.#events = [];
    this.#bytes = 0;
    this.wake();
  }

  add(events: readonly SessionEvent[]): void {
    for (const event of events) {
      // It also comes next after any that were taken back.
      while (this.head < event.seq - 1) this.#events.push({ event, bytes: 0 });
      const bytes = Buffer.byteLength(JSON.stringify(event));
      this.#events.push({ event, bytes });
      this.#bytes += bytes;
    }
    if (this.#bytes > this.bytesMax) this.#dropOldest();
    this.wake();
  }

  after(seq: number): SessionEvent | undefined {
    return this.#events[seq - this.base]?.event;
  }

  wake(): void {
    this.version++;
    for (const wake of this.#sleepers) wake();
  }

  /** Waits for a change since `version`, or for the signal. */
  async changed(version: number, signal: AbortSignal): Promise<void> {
    if (version !== this.version || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = () => {
        this.#sleepers.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.#sleepers.add(wake);
      signal.addEventListener("abort", wake);
    });
  }

  /** Down to half, so that it is not done for every event. */
  #dropOldest(): void {
    let dropped = 0;
    for (const { bytes } of this.#events) {
      if (this.#bytes <= this.bytesMax / 2) break;
      this.#bytes -= bytes;
      dropped++;
    }
    this.#events = this.#events.slice(dropped);
    this.base += dropped;
  }
}
