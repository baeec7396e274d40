import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { Problem } from "../base/problem.ts";

/** For what an archive or a clone has made so far. */
export function requireRoom({ bytes = 0, entries = 0 }): void {
  const tooLarge = (limit: string) =>
    new Problem("too_large", `The content is over ${limit}.`, "Leave out what can be built or installed.");
  if (bytes > LIMITS.workspaceBytes) throw tooLarge(formatBytes(LIMITS.workspaceBytes));
  if (entries > LIMITS.workspaceEntries) throw tooLarge(`${LIMITS.workspaceEntries} files and folders`);
}

/** Measures a folder that may be growing, and stops as soon as it is too large. What vanishes is passed over. */
export async function requireFolderFits(root: string): Promise<void> {
  const size = { bytes: 0, entries: 0 };
  const folders = [root];
  for (const folder of folders) {
    for (const name of await readdir(folder).catch(() => [])) {
      const path = join(folder, name);
      const stats = await lstat(path).catch(() => undefined);
      if (stats?.isDirectory()) folders.push(path);
      size.bytes += stats?.size ?? 0;
      size.entries++;
      requireRoom(size);
    }
  }
}
