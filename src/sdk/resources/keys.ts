import type { Api, Body, Query, Result } from "../api.ts";
import { type List, listOf } from "../list.ts";

export type Key = Result<"listKeys">["data"][number];

/** The keys of a server's project. `Paddock.open()` has none, and can make none. */
export class Keys {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** Its text, `key`, is given this once. */
  create(options: Body<"createKey">): Promise<Key & { key: string }> {
    return this.#api.call("createKey", { body: options });
  }

  list(options: Query<"listKeys"> = {}): List<Key> {
    const read = (query: typeof options) => this.#api.call("listKeys", { query });
    return listOf(options, read, (key) => key.id);
  }

  revoke(id: string): Promise<void> {
    return this.#api.call("revokeKey", { params: { id }, isRepeatable: true });
  }
}
