import { LIMITS } from "../base/limits.ts";
import { badArgument } from "./error.ts";

/** Fetches its pages as it is read. Each reading starts afresh. */
export interface List<Item> extends AsyncIterable<Item> {
  toArray(): Promise<Item[]>;
}

/** `limit` is the most items in all. By default there is no end but the list's. */
export function listOf<Item, Query extends { after?: unknown; limit?: number }>(
  query: Query,
  read: (query: Query) => Promise<{ data: Item[]; hasMore: boolean; next?: Query["after"] | null }>,
  cursorOf: (item: Item) => Query["after"],
): List<Item> {
  async function* items(): AsyncGenerator<Item> {
    let { after, limit: left = Number.MAX_SAFE_INTEGER } = query;
    if (!Number.isSafeInteger(left) || left < 1) {
      throw badArgument("limit", "limit must be a whole number above 0.", "Leave it out for all.");
    }
    while (left > 0) {
      const { data, hasMore, next } = await read({
        ...query,
        after,
        limit: Math.min(left, LIMITS.pageItems),
      });
      const last = data.at(-1);
      // A page that names its successor may be empty.
      after = next ?? (last && cursorOf(last));
      left = hasMore && after !== undefined ? left - data.length : 0;
      yield* data;
    }
  }
  return {
    [Symbol.asyncIterator]: items,
    async toArray() {
      const all: Item[] = [];
      for await (const item of items()) all.push(item);
      return all;
    },
  };
}

/** For a list whose items all come in one page. */
export function onePageList<Item>(read: () => Promise<{ data: Item[]; hasMore: boolean }>): List<Item> {
  return listOf({}, read, () => undefined);
}
