import type { Json } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import type { Alongside, Store } from "../../store/store.ts";
import { nudge } from "./records.ts";

/** Keeps it until a step takes it. Returns its number, which counts from 1 in each run. */
export async function addSignal(
  store: Store,
  runId: string,
  name: string,
  value: Json,
  alongside?: Alongside<number>,
): Promise<number> {
  const payload = JSON.stringify(value);
  if (Buffer.byteLength(name + payload) > LIMITS.signalBytes) {
    throw new Problem("too_large", `The signal is over ${formatBytes(LIMITS.signalBytes)}.`, "Send less.");
  }
  return store.transaction().execute(async (transaction) => {
    const earlier = await transaction
      .selectFrom("signals")
      .select(({ fn }) => [fn.countAll().as("count"), fn.sum(fn("octet_length", ["payload"])).as("bytes")])
      .where("session_id", "=", runId)
      .executeTakeFirstOrThrow();
    const number = Number(earlier.count) + 1;
    if (
      number > LIMITS.runSignals ||
      Number(earlier.bytes) + Buffer.byteLength(payload) > LIMITS.runSignalBytes
    ) {
      const most = `${LIMITS.runSignals} signals, of ${formatBytes(LIMITS.runSignalBytes)} in all`;
      throw new Problem("conflict", `A run takes up to ${most}.`, "Start another run.");
    }
    const row = { session_id: runId, number, name, sent_at: new Date().toISOString(), payload };
    await transaction.insertInto("signals").values(row).execute();
    await nudge(transaction, runId);
    await alongside?.(transaction, number);
    return number;
  });
}

/** A run's signals. Each is taken once, the oldest of its name first; the journal says which have been. */
export class Mailbox {
  readonly taken = new Set<number>();
  readonly #unread = new Map<string, Array<{ number: number; sentMs: number }>>();
  #lastNumber = 0;

  constructor(
    private readonly store: Store,
    private readonly runId: string,
  ) {}

  async refresh(): Promise<void> {
    const fresh = this.#rows().select(["number", "name", "sent_at"]).where("number", ">", this.#lastNumber);
    for (const { number, name, sent_at } of await fresh.orderBy("number").execute()) {
      this.#lastNumber = number;
      if (this.taken.has(number)) continue;
      const queue = this.#unread.get(name) ?? [];
      queue.push({ number, sentMs: Date.parse(sent_at) });
      this.#unread.set(name, queue);
    }
  }

  /** One that came after the deadline does not count, even if no process was there to see the time pass. */
  take(name: string, deadlineMs = Number.POSITIVE_INFINITY): number | undefined {
    const queue = this.#unread.get(name) ?? [];
    return queue[0] && queue[0].sentMs <= deadlineMs ? queue.shift()?.number : undefined;
  }

  async payloadOf(number: number): Promise<Json> {
    const row = this.#rows().select("payload").where("number", "=", number);
    return JSON.parse((await row.executeTakeFirstOrThrow()).payload);
  }

  #rows() {
    return this.store.selectFrom("signals").where("session_id", "=", this.runId);
  }
}
