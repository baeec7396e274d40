import type { Api, Query, Result } from "../api.js";
import { type List } from "../list.js";
export type FileEntry = Result<"listSessionFiles">["data"][number];
type FolderQuery = Query<"listSessionFiles">;
/** Paths start at the workspace's root. */
export interface Files {
    /** One folder: the root, unless `path` names another. */
    list(options?: FolderQuery): List<FileEntry>;
    read(path: string): Promise<Uint8Array>;
    /** All of them, as a tar.gz. */
    download(): Promise<Uint8Array>;
}
/** Those of a host folder cannot be written this way. */
export interface WorkspaceFiles extends Files {
    write(path: string, content: string | Uint8Array, options?: Omit<Query<"writeWorkspaceFile">, "path">): Promise<void>;
    delete(path: string, options?: Omit<Query<"deleteWorkspaceFile">, "path">): Promise<void>;
}
export declare function sessionFiles(api: Api, id: string): Files;
export declare function workspaceFiles(api: Api, name: string): WorkspaceFiles;
export {};
