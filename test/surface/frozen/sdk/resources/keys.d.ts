import type { Api, Body, Query, Result } from "../api.js";
import { type List } from "../list.js";
export type Key = Result<"listKeys">["data"][number];
/** The keys of a server's project. `Paddock.open()` has none, and can make none. */
export declare class Keys {
    #private;
    constructor(api: Api);
    /** Its text, `key`, is given this once. */
    create(options: Body<"createKey">): Promise<Key & {
        key: string;
    }>;
    list(options?: Query<"listKeys">): List<Key>;
    revoke(id: string): Promise<void>;
}
