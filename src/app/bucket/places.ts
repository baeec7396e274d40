import { join } from "node:path";
import type { Host } from "../../base/host.ts";

/** Holds what this home knows of its copies of a session or a workspace. */
export function notesFolder(host: Host, owner = ""): string {
  return join(host.home, "copies", owner);
}
