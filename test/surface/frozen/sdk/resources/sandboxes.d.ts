import type { Api, Body, Result } from "../api.js";
import { Sandbox } from "../sandbox/sandbox.js";
export type SandboxInfo = Result<"getSandbox">;
export type SandboxOptions = Body<"createSandbox">;
/** Sandboxes for your own code or your own agent. Those of `Paddock.open()` end with it. */
export declare class Sandboxes {
    #private;
    constructor(api: Api);
    /** With no `workspace`, it starts in an empty folder that goes with it. */
    create(options?: SandboxOptions): Promise<Sandbox>;
    connect(id: string): Promise<Sandbox>;
    list(): Promise<SandboxInfo[]>;
    kill(id: string): Promise<void>;
}
