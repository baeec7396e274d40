import type { Api, Body, Query, Result } from "../api.js";
import { type List } from "../list.js";
import { type WorkspaceFiles } from "./files.js";
export type Workspace = Result<"getWorkspace">;
/** The named folders that sessions can work in. */
export declare class Workspaces {
    #private;
    constructor(api: Api);
    /** An empty one, or with `source` a clone. */
    create(name: string, options?: Omit<Body<"createWorkspace">, "name">): Promise<Workspace>;
    /** Makes one from a tar or a tar.gz. */
    upload(name: string, archive: Uint8Array, options?: Query<"uploadWorkspace">): Promise<Workspace>;
    get(name: string): Promise<Workspace>;
    list(): List<Workspace>;
    /** Removes it with its files. One that has sessions is refused. */
    delete(name: string): Promise<void>;
    files(name: string): WorkspaceFiles;
}
