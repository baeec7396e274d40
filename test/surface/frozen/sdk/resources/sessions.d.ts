import type { Api, Body, Query } from "../api.js";
import type { Session, SessionEvent, TurnRecord } from "../generated/shapes.js";
import { type List } from "../list.js";
import type { SendOptions } from "../turn/options.js";
import { type Turn } from "../turn/turn.js";
import { Changes } from "./changes.js";
import { type Files } from "./files.js";
export type SessionOptions = Body<"createSession">;
export declare class Sessions extends Changes {
    #private;
    constructor(api: Api, defaultWorkspace: string | undefined);
    /** Makes a session with no turn yet. Whatever would refuse its first turn refuses this. */
    create(options?: SessionOptions): Promise<Session>;
    get(id: string): Promise<Session>;
    list(options?: Query<"listSessions">): List<Session>;
    update(id: string, change: Body<"updateSession">): Promise<Session>;
    /** Removes it with its events and its staged work. */
    delete(id: string): Promise<void>;
    /** Starts its next turn. */
    send(id: string, prompt: string, options?: SendOptions): Promise<Turn>;
    /** Stops whatever it is doing or waiting for. */
    cancel(id: string): Promise<void>;
    /** As the agent sees them, with the staged changes. */
    files(id: string): Files;
    turns(id: string, options?: Query<"listTurns">): List<TurnRecord>;
    /** The events that are stored, the oldest first. */
    events(id: string, options?: Query<"listEvents">): List<SessionEvent>;
    /** The stored events and then each new one, between turns too, until the loop is left or `signal` fires. */
    follow(id: string, options?: {
        after?: number;
        signal?: AbortSignal;
    }): AsyncIterable<SessionEvent>;
}
