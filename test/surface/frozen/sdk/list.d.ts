/** Fetches its pages as it is read. Each reading starts afresh. */
export interface List<Item> extends AsyncIterable<Item> {
    toArray(): Promise<Item[]>;
}
/** `limit` is the most items in all. By default there is no end but the list's. */
export declare function listOf<Item, Query extends {
    after?: unknown;
    limit?: number;
}>(query: Query, read: (query: Query) => Promise<{
    data: Item[];
    hasMore: boolean;
    next?: Query["after"] | null;
}>, cursorOf: (item: Item) => Query["after"]): List<Item>;
/** For a list whose items all come in one page. */
export declare function onePageList<Item>(read: () => Promise<{
    data: Item[];
    hasMore: boolean;
}>): List<Item>;
