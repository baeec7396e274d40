// The one line that stands for a call, or for its result, where there is no room for all of it.
import type { Redactor } from "../base/redactor.ts";

export const SUMMARY_CHARACTERS = 200;

/** It is redacted before it is cut, since half a secret would no longer be recognised. */
export function firstLineOf(output: string, redactor: Redactor): string {
  const [line = ""] = redactor.text(output).trim().split("\n", 1);
  return line.slice(0, SUMMARY_CHARACTERS).toWellFormed();
}
