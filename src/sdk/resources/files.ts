import type { Api, Query, Result } from "../api.ts";
import { type List, listOf } from "../list.ts";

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
  write(
    path: string,
    content: string | Uint8Array,
    options?: Omit<Query<"writeWorkspaceFile">, "path">,
  ): Promise<void>;
  delete(path: string, options?: Omit<Query<"deleteWorkspaceFile">, "path">): Promise<void>;
}

function lister(read: (query: FolderQuery) => Promise<Result<"listSessionFiles">>): Files["list"] {
  return (options = {}) => listOf(options, read, (entry) => entry.path);
}

export function sessionFiles(api: Api, id: string): Files {
  const params = { id };
  return {
    list: lister((query) => api.call("listSessionFiles", { params, query })),
    read: (path) => api.call("readSessionFile", { params, query: { path } }),
    download: () => api.call("downloadSession", { params }),
  };
}

export function workspaceFiles(api: Api, name: string): WorkspaceFiles {
  const params = { name };
  return {
    list: lister((query) => api.call("listWorkspaceFiles", { params, query })),
    read: (path) => api.call("readWorkspaceFile", { params, query: { path } }),
    download: () => api.call("downloadWorkspace", { params }),
    write(path, content, options) {
      const body = typeof content === "string" ? new TextEncoder().encode(content) : content;
      return api.call("writeWorkspaceFile", {
        params,
        query: { ...options, path },
        body,
        isRepeatable: true,
      });
    },
    delete: (path, options) => api.call("deleteWorkspaceFile", { params, query: { ...options, path } }),
  };
}
