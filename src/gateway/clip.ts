import type { Redactor } from "../base/redactor.ts";

/** Shortens text for the log. It is redacted first, since half a secret would no longer be recognised. */
export function clip(redactor: Redactor, text: string | undefined, length: number): string | undefined {
  return text === undefined || text.length <= length ? text : redactor.text(text).slice(0, length);
}
