import { setImmediate as nextTurn } from "node:timers/promises";
import { LIMITS } from "../base/limits.ts";
import type { Store } from "../store/store.ts";
import { linkOf } from "./line.ts";
import { parseLine, type Recorded } from "./recorded.ts";
import { lastSeq, pagesOf } from "./rows.ts";
import { type Filter, matches } from "./search.ts";

export interface TenantPage {
  entries: Array<Recorded & { damaged: boolean }>;
  /** The last entry that was looked at, or null if none is left beyond it. */
  next: number | null;
}

/**
 * Looks at only so many entries, so a page may be short with more to come. Unlike `search`, it passes over a row
 * that cannot be read, which could be anybody's.
 */
export async function tenantPage(
  store: Store,
  filter: Filter & { tenant: string },
  { after, limit, order }: { after?: number; limit: number; order: "asc" | "desc" },
): Promise<TenantPage> {
  const end = await lastSeq(store);
  const [first, last] =
    order === "asc" ? [(after ?? 0) + 1, end] : [1, after === undefined ? end : after - 1];
  const mark = `"tenant":${JSON.stringify(filter.tenant)}`;
  const entries: TenantPage["entries"] = [];
  let seen = 0;
  let next: number | null = null;
  for await (const rows of pagesOf(store, first, last, order)) {
    for (const { seq, line } of rows) {
      if (seen++ === LIMITS.auditScanEntries) return { entries, next };
      const entry = line.includes(mark) ? parseLine(line) : undefined;
      if (entry && matches(entry, filter)) {
        if (entries.length === limit) return { entries, next };
        entries.push({ ...entry, seq, damaged: linkOf(line)?.seq !== seq });
      }
      next = seq;
    }
    // SQLite answers at once, so nothing else would run until the scan had ended.
    await nextTurn();
  }
  return { entries, next: null };
}
