import { Failure } from "../failure.ts";
import { COST, type Meter } from "../meter.ts";
import { toText } from "../results.ts";
import { isNumber, List, type Value } from "../values.ts";
import { describe, preview } from "../wording.ts";
import { spendOnSearch } from "./characters.ts";
import { itemsOf } from "./collections.ts";
import { overload } from "./overload.ts";

/** Cuts at the first `most` separators, or at all if that is negative. An empty one parts the characters. */
function cut(text: string, separator: string, most: bigint, meter: Meter): string[] {
  spendOnSearch(text, separator, meter);
  const pieces: string[] = [];
  const cuts = Number(most);
  let from = 0;
  while (pieces.length !== cuts) {
    const character = String.fromCodePoint(text.codePointAt(from) ?? 0);
    const end = separator === "" ? from + character.length : text.indexOf(separator, from);
    if (end === -1 || end >= text.length) break;
    meter.spend(2);
    pieces.push(text.slice(from, end));
    from = end + separator.length;
  }
  pieces.push(text.slice(from));
  return pieces;
}

function split(text: string, separator: string, most: bigint, meter: Meter): List {
  const isEmpty = most === 0n || (text === "" && separator === "");
  return new List(isEmpty ? [] : cut(text, separator, most - 1n, meter));
}

function join(pieces: readonly string[], separator: string, meter: Meter): string {
  meter.spendOnText(pieces.reduce((length, piece) => length + piece.length + separator.length, 0));
  return pieces.join(separator);
}

function joinList(list: List, separator: string, meter: Meter): string {
  const pieces = itemsOf(list, meter).map((item) => toText(item, meter));
  return join(pieces, separator, meter);
}

function replace(text: string, old: string, fresh: string, most: bigint, meter: Meter): string {
  if (old === "") throw new Failure(() => "replace cannot look for an empty string.");
  return join(cut(text, old, most, meter), fresh, meter);
}

function format(template: string, list: List, meter: Meter): string {
  meter.spendOnText(template.length);
  const mismatch = new Failure(
    () => `${preview(template)} needs one value for each clause, but has ${list.size}.`,
  );
  let used = 0;
  const text = template.replace(
    /%(?:\.(\d\d?))?(.?)/gs,
    (clause, digits: string | undefined, verb: string) => {
      meter.spend(COST.container);
      if (verb === "%") return verb;
      if (used === list.size) throw mismatch;
      const value = list.at(used++);
      const piece = formatOne(verb, value, Number(digits ?? 6), meter);
      if (piece === undefined)
        throw new Failure(() => `format cannot write ${describe(value)} as ${clause}.`);
      meter.spendOnText(piece.length);
      return piece;
    },
  );
  if (used < list.size) throw mismatch;
  return text;
}

const BASES: Record<string, number> = { b: 2, o: 8, d: 10, x: 16, X: 16 };

function formatOne(verb: string, value: Value, digits: number, meter: Meter): string | undefined {
  if (verb === "s") return toText(value, meter);
  if (verb === "f" && isNumber(value)) return fixed(Number(value), digits, meter);
  if (verb === "e" && isNumber(value))
    return Number(value)
      .toExponential(digits)
      .replace(/(?<=e[+-])\d$/, "0$&");
  if (typeof value !== "bigint" || !BASES[verb]) return undefined;
  const text = value.toString(BASES[verb]);
  return verb === "X" ? text.toUpperCase() : text;
}

/** `toFixed` rounds a half away from zero rather than to even, and writes an exponent from 1e21. */
function fixed(number: number, digits: number, meter: Meter): string {
  meter.spend(COST.parse);
  if (Number.isInteger(number) && number !== 0) return `${BigInt(number)}${(0).toFixed(digits).slice(1)}`;
  // Exactly the halves are odd multiples of this power of two, and they have just one digit more.
  const isHalf = Math.abs(number * 2 ** (digits + 1)) % 2 === 1;
  const cut = isHalf ? number.toFixed(digits + 1).replace(/\.?5$/, "") : "";
  return /[02468]$/.test(cut) ? cut : number.toFixed(digits);
}

/** Unicode's white space, which is not quite JavaScript's. */
function trim(text: string, meter: Meter): string {
  const isSpace = (at: number) => {
    meter.spend(1);
    return /\p{White_Space}/u.test(text.charAt(at));
  };
  let [start, end] = [0, text.length];
  while (isSpace(start)) start++;
  while (end > start && isSpace(end - 1)) end--;
  return text.slice(start, end);
}

function changeCase(name: string, method: "toLowerCase" | "toUpperCase") {
  return overload(name, ["string"], "string", ([text], meter) => {
    meter.spend(text.length * COST.convertedCharacter);
    return text.replace(/[A-Za-z][ -~]*/g, (ascii) => {
      meter.spend(2);
      return ascii[method]();
    });
  });
}

function edge(name: "startsWith" | "endsWith") {
  return overload(name, ["string", "string"], "bool", ([text, part], meter) => {
    meter.spendOnText(part.length);
    return text[name](part);
  });
}

export const STRINGS = [
  overload("+", ["string", "string"], "string", ([left, right], meter) => {
    meter.spendOnText(left.length + right.length);
    return left + right;
  }),
  overload("contains", ["string", "string"], "bool", ([text, part], meter) => {
    spendOnSearch(text, part, meter);
    return text.includes(part);
  }),
  edge("startsWith"),
  edge("endsWith"),
  changeCase("lowerAscii", "toLowerCase"),
  changeCase("upperAscii", "toUpperCase"),
  overload("trim", ["string"], "string", ([text], meter) => trim(text, meter)),
  overload("split", ["string", "string"], "list", (args, meter) => split(...args, -1n, meter)),
  overload("split", ["string", "string", "int"], "list", (args, meter) => split(...args, meter)),
  overload("join", ["list"], "string", (args, meter) => joinList(...args, "", meter)),
  overload("join", ["list", "string"], "string", (args, meter) => joinList(...args, meter)),
  overload("replace", ["string", "string", "string"], "string", (args, meter) =>
    replace(...args, -1n, meter),
  ),
  overload("replace", ["string", "string", "string", "int"], "string", (args, meter) =>
    replace(...args, meter),
  ),
  overload("format", ["string", "list"], "string", (args, meter) => format(...args, meter)),
];
