import { Failure } from "../failure.ts";
import { COST, type Meter } from "../meter.ts";
import { preview } from "../wording.ts";
import { overload } from "./overload.ts";

const INT_END = 2n ** 63n;
const INT_TEXT = /^[+-]?\d{1,30}$/;
const DOUBLE_TEXT = /^[+-]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})(e[+-]?\d{1,4})?$/i;

export function checkedInt(int: bigint): bigint {
  if (int >= -INT_END && int < INT_END) return int;
  throw new Failure(() => `${int} overflows an int, which has 64 bits.`);
}

function divisor(int: bigint): bigint {
  if (int === 0n) throw new Failure(() => "It divides by zero.");
  return int;
}

function arithmetic(
  name: string,
  onInts: (left: bigint, right: bigint) => bigint,
  onDoubles: (left: number, right: number) => number,
) {
  return [
    overload(name, ["int", "int"], "int", ([left, right]) => checkedInt(onInts(left, right))),
    overload(name, ["number", "double"], "double", ([left, right]) => onDoubles(Number(left), right)),
    overload(name, ["double", "int"], "double", ([left, right]) => onDoubles(left, Number(right))),
  ];
}

/** A command's output ends in a line break, so white space is ignored. */
function numberText(text: string, form: RegExp, noun: string, meter: Meter): string {
  meter.spend(COST.container + text.length * COST.convertedCharacter);
  if (form.test(text.trim())) return text.trim();
  throw new Failure(() => `${preview(text)} is not ${noun}.`);
}

function truncate(double: number): bigint {
  if (Math.abs(double) < INT_END) return BigInt(Math.trunc(double));
  throw new Failure(() => `An int cannot hold ${double}.`);
}

// biome-ignore format: a table
export const NUMBERS = [
  ...arithmetic("+", (left, right) => left + right, (left, right) => left + right),
  ...arithmetic("-", (left, right) => left - right, (left, right) => left - right),
  ...arithmetic("*", (left, right) => left * right, (left, right) => left * right),
  ...arithmetic("/", (left, right) => left / divisor(right), (left, right) => left / right),
  ...arithmetic("%", (left, right) => left % divisor(right), (left, right) => left % right),
  overload("-", ["int"], "int", ([int]) => checkedInt(-int)),
  overload("-", ["double"], "double", ([double]) => -double),

  overload("int", ["int"], "int", ([int]) => int),
  overload("int", ["double"], "int", ([double]) => truncate(double)),
  overload("int", ["string"], "int", ([text], meter) =>
    checkedInt(BigInt(numberText(text, INT_TEXT, "a whole number", meter))),
  ),
  overload("double", ["number"], "double", ([number]) => Number(number)),
  overload("double", ["string"], "double", ([text], meter) =>
    Number(numberText(text, DOUBLE_TEXT, "a number", meter)),
  ),
];
