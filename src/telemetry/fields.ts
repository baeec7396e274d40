import { printable } from "../base/control-characters.ts";
import type { Redactor } from "../base/redactor.ts";

/** Flat, so that no object can bring along what nobody meant to record. */
export type Fields = Record<string, string | number | boolean | undefined>;

/** All text passes here on its way to a sink. It is redacted before it is cut, or half a secret would get by. */
export function cleanText(redactor: Redactor, text: string, lengthMax: number): string {
  const kept = printable(redactor.text(text).slice(0, lengthMax));
  // A copy, since a slice would keep the whole text in memory.
  return Buffer.from(kept).toString();
}

export function cleanFields(redactor: Redactor, fields: Fields, lengthMax: number): Fields {
  const cleaned: Fields = {};
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    cleaned[name] = typeof value === "string" ? cleanText(redactor, value, lengthMax) : value;
  }
  return cleaned;
}
