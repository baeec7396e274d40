import type { Api } from "../api.js";
import type { TurnRecord } from "../generated/shapes.js";
import type { FollowOptions } from "../turn/options.js";
import { type Turn } from "../turn/turn.js";
export declare class Turns {
    #private;
    constructor(api: Api);
    /** As it stands now. */
    get(id: string): Promise<TurnRecord>;
    /** Takes up a turn that was started elsewhere or earlier, as `run` would have given it. */
    attach(id: string, options?: FollowOptions): Promise<Turn>;
}
