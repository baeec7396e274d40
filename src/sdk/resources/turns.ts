import type { Api } from "../api.ts";
import type { TurnRecord } from "../generated/shapes.ts";
import type { FollowOptions } from "../turn/options.ts";
import { begin, type Turn } from "../turn/turn.ts";

export class Turns {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** As it stands now. */
  get(id: string): Promise<TurnRecord> {
    return this.#api.call("getTurn", { params: { id } });
  }

  /** Takes up a turn that was started elsewhere or earlier, as `run` would have given it. */
  attach(id: string, options: FollowOptions = {}): Promise<Turn> {
    return begin(this.#api, this.get(id), options);
  }
}
