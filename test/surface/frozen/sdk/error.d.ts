import type { Failure } from "./generated/shapes.js";
/** The API's codes, and two for which no reply came: `connection_failed` and `closed`. */
export type ErrorCode = Failure["error"]["code"] | "connection_failed" | "closed";
export interface ErrorFacts {
    code: ErrorCode;
    message: string;
    remedy: string;
    status?: number;
    param?: string;
    retryAfterSeconds?: number;
    requestId?: string;
}
/** A call that failed, in process or over HTTP. A turn that fails is a result, not an error. */
export declare class PaddockError extends Error {
    readonly name = "PaddockError";
    readonly code: ErrorCode;
    /** What to do about it. */
    readonly remedy: string;
    /** The HTTP status, in process too. There is none where no reply came. */
    readonly status: number | undefined;
    /** The option that is at fault. */
    readonly param: string | undefined;
    readonly retryAfterSeconds: number | undefined;
    /** By which a server's log knows the request. */
    readonly requestId: string | undefined;
    constructor(facts: ErrorFacts);
}
/** A failure that the API reports, with options named as the SDK's user writes them. */
export declare function reported(facts: ErrorFacts): PaddockError;
export declare function badArgument(param: string, message: string, remedy: string): PaddockError;
export declare function requireNone(unknown: object): void;
