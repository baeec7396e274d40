import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { newId } from "../../base/ids.ts";
import { isRunning, processName } from "../../base/processes.ts";
import { privateFolder, removeLargeTree } from "../../base/state-files.ts";

export function incomingFolder(host: Host): string {
  return join(host.home, "incoming");
}

/** Lends an empty folder for what is not yet, or no longer, a workspace. What `use` leaves in it is removed. */
export async function withIncoming<T>(host: Host, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = join(privateFolder(incomingFolder(host)), `${processName()}.${newId()}`);
  mkdirSync(folder, 0o700);
  try {
    return await use(folder);
  } finally {
    await removeLargeTree(folder);
  }
}

/** Removes those of processes that were killed. */
export async function sweepIncoming(host: Host): Promise<void> {
  for (const name of ifPresent(() => readdirSync(incomingFolder(host))) ?? []) {
    const [owner = ""] = name.split(".");
    if (!isRunning(owner)) await removeLargeTree(join(incomingFolder(host), name));
  }
}
