// From CEL's values back to JSON.
import type { Json } from "../../base/json.ts";
import { Failure } from "./failure.ts";
import { COST, type Meter, requireDepth, requireSize } from "./meter.ts";
import { Dict, List, Time, Type, type Value } from "./values.ts";

interface Extent {
  /** As JSON text, with a byte for each character of a string. */
  bytes: number;
  depth: number;
}

/** Large JSON is measured once, however many steps pass it on. */
const extents = new WeakMap<object, Extent>();
const REMEMBERED_BYTES = 1024;

export function toResult(value: Value, meter: Meter): Json {
  const json = toJson(value, meter, 1);
  meter.addResult(measure(json, 0).bytes);
  return json;
}

export function toJsonText(value: Value, meter: Meter): string {
  const json = toJson(value, meter, 1);
  meter.spend(COST.container + measure(json, 0).bytes * COST.convertedCharacter);
  const text = JSON.stringify(json);
  // Escapes can make it six times as long as was measured.
  meter.spendOnText(text.length);
  return text;
}

/** A string as it is, and anything else as JSON. */
export function toText(value: Value, meter: Meter): string {
  return typeof value === "string" || value instanceof Time ? String(value) : toJsonText(value, meter);
}

function toJson(value: Value, meter: Meter, depth: number): Json {
  meter.spend(1);
  if (value instanceof List || value instanceof Dict) return containerToJson(value, meter, depth);
  if (value instanceof Time) {
    meter.spend(COST.parse);
    return String(value);
  }
  if (value instanceof Type) throw new Failure(() => `JSON cannot hold the type ${value}. Use string().`);
  // JSON has no negative zero, so a stored result would differ from a fresh one.
  if (typeof value !== "bigint") return value === 0 ? 0 : value;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  throw new Failure(() => `${value} is too large for JSON to hold exactly. Use string().`);
}

function containerToJson(value: List | Dict, meter: Meter, depth: number): Json {
  if (value.origin === "json") return (value instanceof List ? value.items : value.entries) as Json;
  requireDepth(depth);
  meter.spend(COST.container);
  if (value instanceof List) return value.items.map((_, index) => toJson(value.at(index), meter, depth + 1));
  const entries = meter.keysOf(value).map((key) => {
    meter.spendOnNewKey(key);
    return [key, toJson(value.get(key) ?? null, meter, depth + 1)];
  });
  return Object.fromEntries(entries);
}

/** It costs nothing, since its work depends on what is remembered. The limit on size bounds it. */
function measure(json: Json, above: number): Extent {
  if (typeof json === "string") return { bytes: json.length + 2, depth: 0 };
  if (typeof json === "number" && !Number.isFinite(json)) {
    throw new Failure(() => `JSON cannot hold the number ${json}.`);
  }
  if (json === null || typeof json !== "object") return { bytes: String(json).length, depth: 0 };
  const extent = extents.get(json) ?? measureContainer(json, above);
  requireDepth(above + extent.depth);
  return extent;
}

function measureContainer(json: Json & object, above: number): Extent {
  requireDepth(above + 1);
  const extent = { bytes: 1, depth: 1 };
  const add = (inner: Json | undefined, keyBytes: number) => {
    const { bytes, depth } = measure(inner ?? null, above + 1);
    extent.bytes += keyBytes + bytes + 1;
    extent.depth = Math.max(extent.depth, depth + 1);
    requireSize(extent.bytes);
  };
  if (Array.isArray(json)) for (const item of json) add(item, 0);
  else for (const key of Object.keys(json)) add(json[key], key.length + 3);
  extent.bytes = Math.max(extent.bytes, 2);
  if (extent.bytes >= REMEMBERED_BYTES) extents.set(json, extent);
  return extent;
}
