import { Failure } from "../failure.ts";
import { type Meter, requireDepth } from "../meter.ts";
import { Dict, isNumber, kindOf, List, Time, Type, type Value } from "../values.ts";
import { describe } from "../wording.ts";
import { overload } from "./overload.ts";

const ORDERED = ["number", "string", "bool", "timestamp", "duration"] as const;

export function equals(left: Value, right: Value, meter: Meter, depth = 0): boolean {
  meter.spend(1);
  requireDepth(depth);
  if (isNumber(left) && isNumber(right) && typeof left !== typeof right)
    return Number(left) === Number(right);
  if (typeof left === "string" && typeof right === "string" && left.length === right.length) {
    meter.spendOnText(left.length);
  }
  if (left === null || typeof left !== "object") return left === right;
  const same = (one: Value | undefined, other: Value | undefined) =>
    one !== undefined && other !== undefined && equals(one, other, meter, depth + 1);
  if (left instanceof List && right instanceof List) {
    return left.size === right.size && left.items.every((_, index) => same(left.at(index), right.at(index)));
  }
  if (left instanceof Dict && right instanceof Dict) {
    const keys = meter.keysOf(left);
    return (
      keys.length === meter.keysOf(right).length && keys.every((key) => same(left.get(key), right.get(key)))
    );
  }
  if (left instanceof Type && right instanceof Type) return left.of === right.of;
  return left instanceof Time && left.kind === kindOf(right) && order(left, right, meter) === 0;
}

/** Negative if `left` comes first, and NaN if either is. */
export function order(left: Value, right: Value, meter: Meter): number {
  // An int beside a double becomes one, as in arithmetic.
  const isMixed = isNumber(left) && isNumber(right) && typeof left !== typeof right;
  const [one, other] = isMixed ? [Number(left), Number(right)] : [rankOf(left), rankOf(right)];
  const isAlike = kindOf(left) === kindOf(right) || isMixed;
  if (one === undefined || other === undefined || !isAlike) {
    throw new Failure(() => `It cannot order ${describe(left)} and ${describe(right)}.`);
  }
  if (typeof one === "string") meter.spendOnText(Math.min(one.length, String(other).length));
  if (one < other) return -1;
  if (one > other) return 1;
  return one <= other ? 0 : Number.NaN;
}

function rankOf(value: Value) {
  if (value instanceof Time) return value.milliseconds;
  return typeof value === "object" ? undefined : value;
}

function comparison(name: string, accepts: (sign: number) => boolean) {
  return ORDERED.map((kind) =>
    overload(name, [kind, kind], "bool", ([left, right], meter) => accepts(order(left, right, meter))),
  );
}

export const COMPARISONS = [
  overload("==", ["any", "any"], "bool", ([left, right], meter) => equals(left, right, meter)),
  overload("!=", ["any", "any"], "bool", ([left, right], meter) => !equals(left, right, meter)),
  ...comparison("<", (sign) => sign < 0),
  ...comparison("<=", (sign) => sign <= 0),
  ...comparison(">", (sign) => sign > 0),
  ...comparison(">=", (sign) => sign >= 0),
  overload("!", ["bool"], "bool", ([value]) => !value),
];
