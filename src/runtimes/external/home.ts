import { symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { privateFolder, removeTree } from "../../base/state-files.ts";
import { GUEST_FOLDER, type Mount } from "../../sandbox/backend.ts";
import type { AgentHome } from "./driver.ts";

/** The folder for an agent's own settings and conversations. */
export class Home {
  readonly path: string;

  /** `folder` is the session's, on the host. Without `keeps`, nothing outlasts the turn. */
  constructor(
    private readonly folder: string,
    private readonly options: { sandboxed: boolean; keeps: boolean },
  ) {
    this.path = options.sandboxed ? `${GUEST_FOLDER}/agent` : join(folder, "turn");
  }

  /** Only the kept folders come from the host, and no mount point is ever made inside one. */
  build({ files = {}, kept = [] }: AgentHome): Mount[] {
    const settings = Object.entries(files).map(([name, content]) => ({
      target: join(this.path, name),
      content,
    }));
    const lasting = (this.options.keeps ? kept : []).map((name) => ({
      target: join(this.path, name),
      source: privateFolder(join(this.folder, "kept", encodeURIComponent(name))),
    }));
    if (this.options.sandboxed) {
      // A folder that is no mount point could be moved aside with its settings, and another put in its place.
      const folders = new Set([this.path, ...settings.map(({ target }) => dirname(target))]);
      return [
        ...[...folders].map((target): Mount => ({ kind: "scratch", target })),
        ...settings.map((file): Mount => ({ kind: "text", ...file })),
        ...lasting.map((folder): Mount => ({ kind: "bind", writable: true, ...folder })),
      ];
    }
    removeTree(this.path);
    privateFolder(this.path);
    for (const { target } of [...settings, ...lasting]) privateFolder(dirname(target));
    for (const { target, content } of settings) writeFileSync(target, content);
    for (const { target, source } of lasting) symlinkSync(source, target);
    return [];
  }

  /** Call when no process of the sandbox is left. */
  clear(): void {
    if (!this.options.sandboxed) removeTree(this.path);
  }
}
