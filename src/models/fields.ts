import { excessIn } from "../base/json-bounds.ts";
import { LIMITS } from "../base/limits.ts";

const BOUNDS = { depthMax: LIMITS.gatewayRequestDepth, valuesMax: LIMITS.gatewayRequestValues };

/** A JSON object from outside, of which only some fields are known. */
export type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Unlike `String`, it cannot be made to throw, as by `{"toString": null}`. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** Nothing for what is not JSON, or would take too much memory or stack. */
export function parseJson(text = ""): unknown {
  try {
    return excessIn(text, BOUNDS) ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Why `parseJson` gave nothing. */
export function whyUnparsed(text: string): string {
  return excessIn(text, BOUNDS) ?? "it is not JSON";
}
