import type { Api, Result } from "../api.js";
export type SandboxEntry = Result<"statSandboxFile">;
/** A sandbox's files, as its commands see them. A relative path starts at its workspace. */
export declare class SandboxFiles {
    #private;
    constructor(api: Api, id: string);
    read(path: string): Promise<Uint8Array>;
    readText(path: string): Promise<string>;
    /** Makes any missing folders. */
    write(path: string, content: string | Uint8Array): Promise<SandboxEntry>;
    list(path?: string, { depth }?: {
        depth?: number | undefined;
    }): Promise<SandboxEntry[]>;
    stat(path: string): Promise<SandboxEntry>;
    /** Says whether it was missing. */
    makeFolder(path: string): Promise<boolean>;
    move(from: string, to: string): Promise<SandboxEntry>;
    /** A folder goes with all that is in it. */
    remove(path: string): Promise<void>;
}
