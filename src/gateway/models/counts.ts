import { createHash } from "node:crypto";
import type { EventLog } from "../../events/event-log.ts";
import { readEvents } from "../../events/read-events.ts";
import type { EventOf, SessionEvent } from "../../events/schema.ts";

export type Counted = NonNullable<EventOf<"model_result">["counted"]>;

/** What a provider counted of a request, with its reply, whose hidden reasoning the next may carry back. */
interface Count extends Pick<Counted, "preamble"> {
  tokens: number;
}

/** Enough for every conversation that an agent and its children carry on at once. */
const COUNTS_KEPT = 512;

/** What providers have counted in a session: a projection of its log. */
export class Counts {
  readonly #byKey = new Map<string, Count>();

  /** Resolves once the earlier turns' counts are known. */
  async follow(log: EventLog): Promise<void> {
    log.subscribe((event) => this.apply(event));
    for await (const event of readEvents(log.store, log.sessionId, "model_result")) this.apply(event);
  }

  apply(event: SessionEvent): void {
    if (event.type !== "model_result" || !event.counted || !event.usage) return;
    const tokens = event.usage.input_tokens + event.usage.output_tokens;
    for (const key of event.counted.keys) {
      this.#byKey.delete(key);
      this.#byKey.set(key, { tokens, preamble: event.counted.preamble });
    }
    for (const oldest of this.#byKey.keys()) {
      if (this.#byKey.size <= COUNTS_KEPT) break;
      this.#byKey.delete(oldest);
    }
  }

  get(key: string): Count | undefined {
    return this.#byKey.get(key);
  }

  /** The most items from the start that were once a whole request under these settings. `key` is that of them all. */
  longestPrefix(settings: readonly string[], items: readonly string[]) {
    const lengths = new Set(
      [...this.#byKey.keys()].map((key) => Number.parseInt(key.split(":")[1] ?? "", 10)),
    );
    const hash = createHash("sha256").update(JSON.stringify(settings));
    const keyAt = (length: number) => `${hash.copy().digest("hex")}:${length}`;
    let found: { count: Count | undefined; length: number } = { count: undefined, length: 0 };
    for (const [index, item] of items.entries()) {
      hash.update(item);
      const count = lengths.has(index + 1) && this.#byKey.get(keyAt(index + 1));
      if (count) found = { count, length: index + 1 };
    }
    return { ...found, key: keyAt(items.length) };
  }
}
