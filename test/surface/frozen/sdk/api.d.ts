import type { Operations, SessionEvent } from "./generated/shapes.js";
export type OperationName = keyof Operations;
export type Query<Name extends OperationName> = Operations[Name]["query"];
export type Body<Name extends OperationName> = Operations[Name]["body"];
export type Result<Name extends OperationName> = Operations[Name]["result"];
export interface Input<Name extends OperationName> {
    params?: Operations[Name]["params"];
    query?: Query<Name>;
    body?: Body<Name>;
    /** The write may be sent again when its reply is lost. */
    isRepeatable?: boolean;
    signal?: AbortSignal;
}
/** Paddock's own API, in camelCase. */
export interface Api {
    /** Fires when the `Paddock` has closed. */
    readonly closed: AbortSignal;
    call<Name extends OperationName>(name: Name, input?: Input<Name>): Promise<Result<Name>>;
    follow<Name extends "streamTurn" | "streamSession" | "streamRun">(name: Name, input: Input<Name>): AsyncIterable<SessionEvent>;
    /** Has `close` wait for this. */
    hold(work: Promise<unknown>): void;
}
