import { LIMITS } from "../base/limits.ts";
import type { Store } from "../store/store.ts";
import { KINDS } from "./line.ts";
import { type Cut, parseLine } from "./recorded.ts";
import { lastSeq, pagesOf } from "./rows.ts";

/** Ever later places where the trail could be cut: at a checkpoint, with no entry up to it as new as `before`. */
export async function* cutsBefore(store: Store, before: string): AsyncGenerator<Cut> {
  for await (const rows of pagesOf(store, 1, await lastSeq(store))) {
    const entries = rows.map(({ line }) => parseLine(line));
    const end = entries.findIndex((entry) => !entry || entry.at >= before);
    const old = end === -1 ? entries : entries.slice(0, end);
    const checkpoint = old.findLast((entry) => entry?.kind === KINDS.checkpoint);
    if (checkpoint) yield { seq: checkpoint.seq, hash: checkpoint.hash, before };
    if (end !== -1) return;
  }
}

/** Removes the entries from `first` to the cut, a step at a time. Its marker must be stored already. */
export async function* removeHead(store: Store, first: number, cut: Cut): AsyncGenerator<void> {
  for (let from = first; from <= cut.seq; from += LIMITS.pruneRows) {
    const last = Math.min(cut.seq, from + LIMITS.pruneRows - 1);
    await store.deleteFrom("audit").where("seq", "<=", last).execute();
    yield;
  }
}
