import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Header } from "tar";

/** A tar with just these entries, however odd. Each is `[path, content]` or the fields of a header. */
export function tarOf(...entries) {
  const blocks = entries.flatMap((entry) => {
    const { content = "", ...fields } = Array.isArray(entry) ? { path: entry[0], content: entry[1] } : entry;
    const size = Buffer.byteLength(content);
    const header = Buffer.alloc(512);
    new Header({ type: "File", mode: 0o644, size, mtime: new Date(0), ...fields }).encode(header);
    return [header, Buffer.from(content), Buffer.alloc((512 - (size % 512)) % 512)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export const link = (path, linkpath) => ({ path, type: "SymbolicLink", linkpath });

export function upload(server, name, body, options = {}) {
  return server.request("POST", `/api/workspaces/${name}/archive`, { body, ...options });
}

export function clone(server, name, source, options = {}) {
  const body = { name, source: { type: "git", ...source } };
  return server.request("POST", "/api/workspaces", { body, ...options });
}

/** The folders of the workspaces that Paddock keeps, and of those that it is making. */
export function foldersOf({ home }) {
  const parents = ["workspaces", "incoming"].map((name) => join(home, name)).filter(existsSync);
  return parents.flatMap((parent) => readdirSync(parent).map((name) => join(parent, name)));
}

/** The file routes beneath `/api/workspaces/NAME` or `/api/sessions/ID`. */
export function filesOf(server, prefix) {
  const call = (method, route, query, body = undefined) =>
    server.request(method, `${prefix}/${route}?${new URLSearchParams(query)}`, { body });
  return {
    call,
    read: (path) => call("GET", "file", { path }),
    write: (path, body, query = {}) => call("PUT", "file", { path, ...query }, body),
    remove: (path, query = {}) => call("DELETE", "file", { path, ...query }),
    list: async (path = undefined) =>
      (await call("GET", "files", path ? { path } : {})).body.data.map((entry) => entry.path),
    download: async () => Buffer.from(await (await server.fetch("GET", `${prefix}/archive`)).arrayBuffer()),
  };
}
