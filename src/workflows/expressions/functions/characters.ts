// Positions in a string. CEL counts code points, where JavaScript counts UTF-16 units.
import { Failure } from "../failure.ts";
import { COST, type Meter } from "../meter.ts";
import { preview } from "../wording.ts";
import { overload } from "./overload.ts";

/** Up to this length a search from the start takes linear time. */
const QUICK_NEEDLE = 250;
const COMPARISON_COST = 1 / 32;

const widthAt = (text: string, offset: number) => ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);

function countBefore(text: string, end: number, meter: Meter): bigint {
  if (end === -1) return -1n;
  meter.spendOnText(end);
  let count = 0;
  for (let offset = 0; offset < end; offset += widthAt(text, offset)) count++;
  return BigInt(count);
}

/** An index past the end is the end, so that `substring(0, 50)` shortens any text. */
function offsetOf(text: string, index: bigint, meter: Meter): number {
  if (index < 0n) throw new Failure(() => `An index into ${preview(text)} is negative: ${index}.`);
  const count = Math.min(Number(index), text.length);
  meter.spendOnText(count);
  let offset = 0;
  for (let seen = 0; seen < count && offset < text.length; seen++) offset += widthAt(text, offset);
  return offset;
}

function substring(text: string, from: bigint, to: bigint, meter: Meter): string {
  if (from > to) throw new Failure(() => `substring cannot start at ${from} and end at ${to}.`);
  return text.slice(offsetOf(text, from, meter), offsetOf(text, to, meter));
}

export function spendOnSearch(text: string, needle: string, meter: Meter, quick = QUICK_NEEDLE): void {
  const comparisons = Math.max(0, text.length - needle.length) * Math.max(0, needle.length - quick);
  meter.spend(text.length * COST.character + comparisons * COMPARISON_COST);
}

function search(name: "indexOf" | "lastIndexOf", quick: number) {
  const find = (text: string, needle: string, from: number | undefined, meter: Meter) => {
    spendOnSearch(text, needle, meter, quick);
    return countBefore(text, text[name](needle, from), meter);
  };
  return [
    overload(name, ["string", "string"], "int", ([text, needle], meter) =>
      find(text, needle, undefined, meter),
    ),
    overload(name, ["string", "string", "int"], "int", ([text, needle, from], meter) =>
      find(text, needle, offsetOf(text, from, meter), meter),
    ),
  ];
}

export const CHARACTERS = [
  overload("size", ["string"], "int", ([text], meter) => countBefore(text, text.length, meter)),
  overload("charAt", ["string", "int"], "string", ([text, at], meter) => substring(text, at, at + 1n, meter)),
  overload("substring", ["string", "int"], "string", ([text, from], meter) =>
    text.slice(offsetOf(text, from, meter)),
  ),
  overload("substring", ["string", "int", "int"], "string", ([text, from, to], meter) =>
    substring(text, from, to, meter),
  ),
  ...search("indexOf", QUICK_NEEDLE),
  ...search("lastIndexOf", 0),
];
