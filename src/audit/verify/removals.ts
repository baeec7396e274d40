import type { Store } from "../../store/store.ts";
import { MARKERS } from "../line.ts";
import { parseLine, type Recorded } from "../recorded.ts";
import { lastSeq, pagesOf } from "../rows.ts";
import { Flaw } from "./flaw.ts";
import type { Walk } from "./walk.ts";

/** A session may be gone from the store only if a marker follows its last turn. */
export class Removals {
  /** For each session that is gone with no marker yet, the entry that starts it. */
  readonly #unmarked = new Map<string, number>();

  /** The walk has checked the page's signatures. `orphans` are those of its entries whose session is gone. */
  see(page: ReadonlyArray<{ entry: Recorded }>, orphans: readonly Recorded[]): void {
    const orphaned = new Set(orphans);
    for (const { entry } of page) {
      const { kind, seq, session = "" } = entry;
      if (kind === MARKERS.session) this.#unmarked.delete(session);
      if (orphaned.has(entry) && !this.#unmarked.has(session)) this.#unmarked.set(session, seq);
    }
  }

  async requireMarked(store: Store, walk: Walk): Promise<void> {
    if (this.#unmarked.size > 0) await this.#readLaterMarkers(store, walk);
    const [first] = this.#unmarked;
    if (!first) return;
    const [session, seq] = first;
    throw new Flaw(`Session ${session}, which entry ${seq} starts, was removed from the store.`, seq);
  }

  /** A session that was removed during the walk has its marker beyond the walk's end. */
  async #readLaterMarkers(store: Store, walk: Walk): Promise<void> {
    for await (const rows of pagesOf(store, walk.last.seq + 1, await lastSeq(store))) {
      for (const { seq, line } of rows) {
        const entry = parseLine(line);
        if (entry?.kind !== MARKERS.session || entry.seq !== seq) continue;
        walk.checkSignature(entry, line);
        this.#unmarked.delete(entry.session ?? "");
      }
    }
  }
}
