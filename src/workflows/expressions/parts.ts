// A field of a map, or an item of a list.
import { count } from "../../base/wording.ts";
import { Failure } from "./failure.ts";
import { keyText } from "./functions/collections.ts";
import type { Meter } from "./meter.ts";
import type { Node, Select } from "./syntax.ts";
import { Dict, isNumber, List, type Value } from "./values.ts";
import { clip, describe, pathText, preview, suggestKey } from "./wording.ts";

/** Undefined if it is missing. A value that could have no such part is a failure. */
export function partOf(from: Value, key: Value, node: Select, meter: Meter): Value | undefined {
  if (from === null) return undefined;
  if (from instanceof Dict) {
    return from.get(node.key.op === "literal" && typeof key === "string" ? key : keyText(key, meter));
  }
  if (from instanceof List && isNumber(key) && Number.isInteger(Number(key))) {
    return key >= 0 && key < from.size ? from.at(Number(key)) : undefined;
  }
  throw new Failure(() => absence(from, key, node));
}

export function absence(from: Value, key: Value, node: Select): string {
  const owner = clip(nameOf(node.from) ?? "The value");
  if (from instanceof Dict) return `${owner} has no field ${preview(key)}. ${suggestKey(String(key), from)}`;
  if (from instanceof List && isNumber(key)) {
    return `${owner} has ${count(from.size, "item")}, and none at index ${key}.`;
  }
  return `${owner} is ${describe(from)}, so it has no ${preview(key)}.${hint(from, key)}`;
}

function hint(from: Value, key: Value): string {
  if (from === null) return " If it may be null, write default(a.b, fallback).";
  if (key === "length" || key === "size") return " Use size().";
  return typeof from === "string" && /^\s*[[{]/.test(from) ? " Read JSON text with fromJson()." : "";
}

function nameOf(node: Node): string | undefined {
  if (node.op === "name") return node.name;
  if (node.op !== "select") return undefined;
  const owner = nameOf(node.from);
  if (owner === undefined) return undefined;
  return node.key.op === "literal"
    ? pathText(owner, [String(node.key.value)])
    : `${owner}[${nameOf(node.key) ?? "…"}]`;
}
