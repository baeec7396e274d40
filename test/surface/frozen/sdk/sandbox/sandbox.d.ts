import type { Api, Body, Result } from "../api.js";
import { SandboxFiles } from "./files.js";
import { type ExecResult, type Listeners, Process } from "./process.js";
export type ExecOptions = Omit<Body<"startProcess">, "command" | "language" | "background"> & Listeners;
export type CodeLanguage = NonNullable<Body<"startProcess">["language"]>;
export type AgentOptions = Omit<Body<"runSandboxAgent">, "prompt">;
/** One live sandbox. */
export declare class Sandbox {
    #private;
    /** As it was when it was last made, connected to or extended. */
    info: Result<"getSandbox">;
    readonly id: string;
    readonly files: SandboxFiles;
    constructor(api: Api, 
    /** As it was when it was last made, connected to or extended. */
    info: Result<"getSandbox">);
    /** Runs a shell script, or a program with its arguments, to its end. A failing command does not reject. */
    exec(command: string | string[], options?: ExecOptions): Promise<ExecResult>;
    runCode(language: CodeLanguage, code: string, options?: ExecOptions): Promise<ExecResult>;
    /** Starts a command in the background. Only its latest output is kept until it is read. */
    spawn(command: string | string[], options?: ExecOptions): Promise<Process>;
    /** Those that run, and the latest to have ended. */
    processes(): Promise<Result<"listProcesses">["data"]>;
    /** A handle on one of them, which reads what is kept of its output. The command does not wait for this reader. */
    process(pid: number, listeners?: Listeners): Process;
    /** The address on Paddock's machine of a port that was named in `ports`. */
    url(port: number): string;
    /** What it has changed in its workspace so far. Once it is closed, `paddock.sessions.apply(id)` takes that. */
    diff(): Promise<Result<"getSandboxDiff">>;
    /** Has an agent take one turn on its files. */
    run(prompt: string, options?: AgentOptions): Promise<Result<"runSandboxAgent">>;
    /** Sets how long it lives, from now. */
    extend(ttlSeconds: number): Promise<void>;
    /** Ends it, with all its processes. One that has ended already is no error. */
    close(): Promise<void>;
}
