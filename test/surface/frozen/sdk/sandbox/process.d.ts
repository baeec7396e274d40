import type { Api, Body, Result } from "../api.js";
/** If a listener throws, the wait rejects with its error, and a command that was started with it is killed. */
export interface Listeners {
    onStdout?(text: string): void;
    onStderr?(text: string): void;
    /** Kills the command, and rejects the wait for it. */
    signal?: AbortSignal;
}
export interface ExecResult {
    exitCode: number;
    stdout: string;
    stderr: string;
    timedOut: boolean;
    /** Some output is not in these. The listeners of a command in the foreground get all of it. */
    truncated: boolean;
}
type Page = Result<"readProcess">;
/** A command in a sandbox. */
export declare class Process {
    #private;
    readonly pid: number;
    constructor(api: Api, id: string, pid: number, listeners: Listeners, first?: Page);
    wait(): Promise<ExecResult>;
    /** For one that was started with `keepStdin`. */
    write(data: string | Uint8Array): Promise<void>;
    closeStdin(): Promise<void>;
    /** SIGKILL ends all that it started. Any other signal goes to its process group. */
    kill(signal?: Body<"signalProcess">["signal"]): Promise<void>;
}
export {};
