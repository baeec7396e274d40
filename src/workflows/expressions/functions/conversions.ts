import { Failure } from "../failure.ts";
import { COST, type Meter } from "../meter.ts";
import { toJsonText, toText } from "../results.ts";
import { Dict, fromJson, kindOf, List, Type, type Value } from "../values.ts";
import { preview } from "../wording.ts";
import { overload } from "./overload.ts";

function parseJson(text: string, meter: Meter): Value {
  meter.spend(COST.parse + text.length * COST.convertedCharacter);
  // A few characters can stand for an object, which takes far more memory than they do.
  for (const mark of "[{:") {
    for (let at = text.indexOf(mark); at !== -1; at = text.indexOf(mark, at + 1)) meter.spend(COST.key);
  }
  try {
    return fromJson(JSON.parse(text));
  } catch {
    // The parser's own words differ between versions of Node, and a replay must fail alike.
    throw new Failure(() => `${preview(text)} is not JSON.`);
  }
}

function parseBool(text: string): boolean {
  if (["true", "True", "TRUE", "t", "1"].includes(text)) return true;
  if (["false", "False", "FALSE", "f", "0"].includes(text)) return false;
  throw new Failure(() => `${preview(text)} is neither true nor false.`);
}

export const CONVERSIONS = [
  overload("string", ["any"], "string", ([value], meter) => {
    if (value instanceof List || value instanceof Dict) return toText(value, meter);
    meter.spend(typeof value === "object" ? COST.parse : COST.container);
    return String(value);
  }),
  overload("bool", ["bool"], "bool", ([value]) => value),
  overload("bool", ["string"], "bool", ([text]) => parseBool(text)),
  overload("type", ["any"], "type", ([value]) => new Type(kindOf(value))),
  overload("dyn", ["any"], "any", ([value]) => value),
  overload("toJson", ["any"], "string", ([value], meter) => toJsonText(value, meter)),
  overload("fromJson", ["string"], "any", ([text], meter) => parseJson(text, meter)),
];
