import type { Api, Body, Query, Result } from "../api.ts";
import { type List, onePageList } from "../list.ts";
import { type WorkspaceFiles, workspaceFiles } from "./files.ts";

export type Workspace = Result<"getWorkspace">;

/** The named folders that sessions can work in. */
export class Workspaces {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** An empty one, or with `source` a clone. */
  create(name: string, options: Omit<Body<"createWorkspace">, "name"> = {}): Promise<Workspace> {
    return this.#api.call("createWorkspace", { body: { ...options, name } });
  }

  /** Makes one from a tar or a tar.gz. */
  upload(name: string, archive: Uint8Array, options: Query<"uploadWorkspace"> = {}): Promise<Workspace> {
    return this.#api.call("uploadWorkspace", { params: { name }, query: options, body: archive });
  }

  get(name: string): Promise<Workspace> {
    return this.#api.call("getWorkspace", { params: { name } });
  }

  list(): List<Workspace> {
    return onePageList(() => this.#api.call("listWorkspaces"));
  }

  /** Removes it with its files. One that has sessions is refused. */
  delete(name: string): Promise<void> {
    return this.#api.call("deleteWorkspace", { params: { name } });
  }

  files(name: string): WorkspaceFiles {
    return workspaceFiles(this.#api, name);
  }
}
