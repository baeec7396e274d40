import { Failure } from "../failure.ts";
import { COST, type Meter } from "../meter.ts";
import { isNumber, List, type Value } from "../values.ts";
import { describe } from "../wording.ts";
import { equals, order } from "./comparisons.ts";
import { checkedInt } from "./numbers.ts";
import { overload } from "./overload.ts";

/** A map is a JSON object, so its keys are text. */
export function keyText(key: Value, meter: Meter): string {
  if (typeof key === "object" || (typeof key === "number" && !Number.isInteger(key))) {
    throw new Failure(() => `A key must be a string, an int or a bool, not ${describe(key)}.`);
  }
  const text = String(key);
  meter.spend(COST.key + text.length * COST.character);
  return text;
}

export function itemsOf(list: List, meter: Meter, from = 0, to = list.size): Value[] {
  meter.spend(COST.container + 2 * Math.max(0, to - from));
  const items: Value[] = [];
  for (let index = from; index < to; index++) items.push(list.at(index));
  return items;
}

function range(from: bigint, to: bigint, meter: Meter): List {
  meter.spend(COST.container + 2 * Math.max(0, Number(to - from)));
  const items: Value[] = [];
  for (let int = from; int < to; int++) items.push(int);
  return new List(items);
}

function slice(list: List, from: bigint, to: bigint, meter: Meter): List {
  if (from < 0n || to < 0n) throw new Failure(() => "slice counts from 0, and takes no negative index.");
  return new List(itemsOf(list, meter, Number(from), Math.min(Number(to), list.size)));
}

function flatten(list: List, meter: Meter): List {
  const flat: Value[] = [];
  for (const item of itemsOf(list, meter)) {
    for (const inner of item instanceof List ? itemsOf(item, meter) : [item]) flat.push(inner);
  }
  return new List(flat);
}

function sum(list: List, meter: Meter): Value {
  let total: bigint | number = 0n;
  for (const item of itemsOf(list, meter)) {
    if (!isNumber(item)) throw new Failure(() => `sum takes numbers, but the list holds ${describe(item)}.`);
    if (typeof total === "bigint" && typeof item === "bigint") total = checkedInt(total + item);
    else total = Number(total) + Number(item);
  }
  return total;
}

function extreme(name: string, sign: number) {
  const pick = (items: readonly Value[], meter: Meter) => {
    const [first] = items;
    if (first === undefined) throw new Failure(() => `An empty list has no ${name}.`);
    return items.reduce((best, item) => (order(item, best, meter) === sign ? item : best), first);
  };
  return [
    overload(name, ["list"], "any", ([list], meter) => pick(itemsOf(list, meter), meter)),
    overload(name, ["any", "any"], "any", pick),
  ];
}

export const COLLECTIONS = [
  overload("size", ["list"], "int", ([list]) => BigInt(list.size)),
  overload("size", ["map"], "int", ([dict], meter) => BigInt(meter.keysOf(dict).length)),
  overload("in", ["any", "list"], "bool", ([wanted, list], meter) =>
    list.items.some((_, index) => equals(wanted, list.at(index), meter)),
  ),
  overload("in", ["any", "map"], "bool", ([key, dict], meter) => dict.get(keyText(key, meter)) !== undefined),
  overload("+", ["list", "list"], "list", ([left, right], meter) => {
    return new List(itemsOf(left, meter).concat(itemsOf(right, meter)));
  }),
  overload("keys", ["map"], "list", ([dict], meter) => new List(meter.keysOf(dict))),
  overload("range", ["int"], "list", ([to], meter) => range(0n, to, meter)),
  overload("range", ["int", "int"], "list", ([from, to], meter) => range(from, to, meter)),
  overload("slice", ["list", "int", "int"], "list", ([list, from, to], meter) =>
    slice(list, from, to, meter),
  ),
  overload("flatten", ["list"], "list", ([list], meter) => flatten(list, meter)),
  overload("sum", ["list"], "any", ([list], meter) => sum(list, meter)),
  ...extreme("min", -1),
  ...extreme("max", 1),
];
