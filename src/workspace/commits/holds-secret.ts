import type { Redactor } from "../../base/redactor.ts";

/** A large file does not fit in one string. No secret is as long as the overlap. */
const SEARCH_BYTES = 16 * 1024 * 1024;
const OVERLAP_BYTES = 1024 * 1024;

export function holdsSecret(redactor: Redactor, content: Buffer): boolean {
  for (let start = 0; start < content.length; start += SEARCH_BYTES) {
    const text = content.toString("utf8", start, start + SEARCH_BYTES + OVERLAP_BYTES);
    if (redactor.text(text) !== text) return true;
  }
  return false;
}
