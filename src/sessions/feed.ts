import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "../base/limits.ts";
import { notFound } from "../base/problem.ts";
import type { EventLog } from "../events/event-log.ts";
import { lastSeqsOf } from "../events/last-seq.ts";
import { readSmallPage } from "../events/read-events.ts";
import type { SessionEvent } from "../events/schema.ts";
import { isLocked } from "../store/locks.ts";
import type { Store } from "../store/store.ts";
import { Channel } from "./channel.ts";
import { sessionLockName } from "./records.ts";
import { unfinishedTurn } from "./unfinished-turn.ts";

const ROWS_PER_PAGE = 200;
/** A follower that stalls holds its page. */
const PAGE_BYTES = 64 * 1024;
/** Streamed text is stored, and then shown, in batches this far apart. */
const TEXT_DELAY_MS = 15;
/** Without transcripts the store has no text, and a quick turn may end before its caller begins to read. */
const LINGER_MS = 5000;
const ENDING_POLL_MS = { first: 2, last: 250 };

export interface Broadcast {
  /** Shows the `result`. Call it when the session is free again, since a follower may act on that at once. */
  end(): Promise<void>;
}

/**
 * Brings each session's events to any number of followers, in order and once. An event is shown only when it
 * is stored, so that a follower's position means the same after a crash.
 */
export class Feed {
  readonly #channels = new Map<string, Channel>();
  /** The last stored event of each session that is followed, as `poll` saw it. */
  readonly #polled = new WeakMap<Channel, number>();

  constructor(
    private readonly store: Store,
    private readonly transcripts: boolean,
  ) {}

  /** Shows what is appended to a held session's log, from now until `end`. */
  broadcast(log: EventLog): Broadcast {
    const channel = this.#use(log.sessionId);
    channel.continueFrom(log.lastSeq);
    channel.isLive = true;
    let unshown: SessionEvent[] = [];
    let showing = Promise.resolve();
    let timer: NodeJS.Timeout | undefined;
    let hasResult = false;
    const show = () => {
      clearTimeout(timer);
      timer = undefined;
      const events = unshown;
      unshown = [];
      // A store that fails ends the turn, and its followers must hear of that.
      const stored = log.flush().catch(() => {});
      const stands = (event: SessionEvent) => event.type === "result" || !log.wasTakenBack(event);
      showing = showing.then(() => stored).then(() => channel.add(events.filter(stands)));
    };
    const unsubscribe = log.subscribe((event) => {
      unshown.push(event);
      hasResult ||= event.type === "result";
      if (hasResult) clearTimeout(timer);
      else if (event.type.endsWith("_delta")) timer ??= setTimeout(show, TEXT_DELAY_MS);
      // Whoever waits for the call hears of its end first, and what it does next may share the transaction.
      else if (event.type === "tool_result") setImmediate(() => hasResult || show());
      // Other listeners have yet to queue what must be stored with it.
      else queueMicrotask(() => hasResult || show());
    });
    return {
      end: async () => {
        unsubscribe();
        show();
        await showing;
        channel.isLive = false;
        const leave = () => this.#leave(log.sessionId, channel);
        if (this.transcripts) leave();
        else setTimeout(leave, LINGER_MS).unref();
      },
    };
  }

  /** Every event after `afterSeq`, as it comes. It ends only by throwing, once it has caught up. */
  async *follow(
    sessionId: string,
    afterSeq: number,
    signal: AbortSignal,
  ): AsyncGenerator<SessionEvent, never> {
    const channel = this.#use(sessionId);
    try {
      for (let position = afterSeq; ; ) {
        const { version } = channel;
        const next = channel.after(position);
        const events = next ? [next] : await this.#readStored(sessionId, channel, position);
        for (const event of events) {
          if (!next && event.type === "result") await this.#untilEnded(event, signal);
          position = event.seq;
          yield event;
        }
        // The store answers at once, so a long replay would otherwise keep the thread to itself.
        if (!next && events.length > 0) await nextTurn();
        if (events.length > 0) continue;
        // Without transcripts, what has left the memory was never stored.
        if (position < channel.base && Number.isFinite(channel.base) && version === channel.version) {
          position = channel.base;
          continue;
        }
        if (channel.gone) throw channel.gone;
        if (version === channel.version) signal.throwIfAborted();
        await channel.changed(version, signal);
      }
    } finally {
      this.#leave(sessionId, channel);
    }
  }

  isFollowed(sessionId: string): boolean {
    return this.#channels.has(sessionId);
  }

  /** For events that were written with no broadcast. */
  wake(sessionId: string): void {
    this.#channels.get(sessionId)?.wake();
  }

  /** Ends the followers of a session that was removed, who would otherwise wait for ever. */
  close(sessionId: string, reason: Error): void {
    const channel = this.#channels.get(sessionId);
    if (!channel) return;
    channel.gone = reason;
    channel.wake();
  }

  /** Finds what other processes have written or removed. */
  async poll(): Promise<void> {
    const followed = [...this.#channels].filter(([, channel]) => !channel.isLive);
    const lastSeqs = await lastSeqsOf(
      this.store,
      followed.map(([sessionId]) => sessionId),
    );
    for (const [sessionId, channel] of followed) {
      const lastSeq = lastSeqs.get(sessionId);
      if (lastSeq === undefined) {
        this.close(sessionId, notFound("session", sessionId));
        continue;
      }
      if (lastSeq !== this.#polled.get(channel)) channel.wake();
      this.#polled.set(channel, lastSeq);
    }
  }

  /** A follower acts on a `result` at once, so one that another process has logged waits until its turn has ended. */
  async #untilEnded({ session_id, seq }: SessionEvent, signal: AbortSignal): Promise<void> {
    for (let pauseMs = ENDING_POLL_MS.first; !signal.aborted; pauseMs *= 1.5) {
      const turn = await unfinishedTurn(this.store, session_id);
      if (!turn || turn.first_seq > seq || !(await isLocked(this.store, sessionLockName(session_id)))) return;
      await sleep(Math.min(pauseMs, ENDING_POLL_MS.last));
    }
  }

  /** What the memory has, or is about to have, is read from there, since the store may lack its text. */
  async #readStored(sessionId: string, channel: Channel, afterSeq: number): Promise<SessionEvent[]> {
    if (channel.isLive && afterSeq >= channel.base) return [];
    const events = await readSmallPage(
      this.store,
      sessionId,
      { afterSeq, rowsMax: ROWS_PER_PAGE },
      PAGE_BYTES,
    );
    const isBeyondMemory = !channel.isLive && afterSeq >= channel.head;
    return isBeyondMemory ? events : events.filter(({ seq }) => seq <= channel.base);
  }

  #use(sessionId: string): Channel {
    const bytesMax = this.transcripts ? LIMITS.feedBytes : LIMITS.unstoredFeedBytes;
    const channel = this.#channels.get(sessionId) ?? new Channel(bytesMax);
    this.#channels.set(sessionId, channel);
    channel.users++;
    return channel;
  }

  #leave(sessionId: string, channel: Channel): void {
    if (--channel.users === 0) this.#channels.delete(sessionId);
  }
}
