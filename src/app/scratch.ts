import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../base/host.ts";
import { privateFolder, removeTree } from "../base/state-files.ts";
import { type HostView, hostView } from "../sandbox/view/view.ts";

/** A folder for a trial. It lies beside the real layers, since whether an overlay mounts depends on the file system. */
export async function withScratch<T>(host: Host, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(privateFolder(host.home), "trial-"));
  try {
    return await use(folder);
  } finally {
    removeTree(folder);
  }
}

/** What a trial's sandbox sees of the host: all that a run's would, and no project. */
export function trialView(host: Host, scratch: string): HostView {
  return hostView(host, { projectRoot: scratch, cacheFolder: scratch, granted: [] });
}
