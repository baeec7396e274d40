import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";

/**
 * Redacts the text files that an agent has written since `sinceMs`: its own record of a conversation holds
 * whatever its commands printed. No link is followed, and no process of the agent may be left to plant one.
 */
export function scrub(path: string, sinceMs: number, redactor: Redactor): void {
  try {
    const stats = lstatSync(path);
    if (stats.isDirectory()) for (const name of readdirSync(path)) scrub(join(path, name), sinceMs, redactor);
    if (!stats.isFile() || stats.ctimeMs < sinceMs || stats.size > LIMITS.agentRecordBytes) return;
    const bytes = readFileSync(path);
    const text = isUtf8(bytes) ? bytes.toString() : "";
    const redacted = redactor.text(text);
    if (redacted !== text) writeFileSync(path, redacted);
  } catch {
    // The agent has made it unreachable. It could as well have disguised the secret.
  }
}
