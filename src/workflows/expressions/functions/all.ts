import type { Kind } from "../values.ts";
import { CHARACTERS } from "./characters.ts";
import { COLLECTIONS } from "./collections.ts";
import { COMPARISONS } from "./comparisons.ts";
import { CONVERSIONS } from "./conversions.ts";
import { NUMBERS } from "./numbers.ts";
import type { Overload } from "./overload.ts";
import { PATTERNS } from "./patterns.ts";
import { STRINGS } from "./strings.ts";
import { TIMES } from "./times.ts";

const TABLES = [NUMBERS, COMPARISONS, STRINGS, COLLECTIONS, CHARACTERS, PATTERNS, CONVERSIONS, TIMES];

/** Every function and operator, by name. `a.f(b)` and `f(a, b)` are the same call. */
export const FUNCTIONS = new Map<string, Overload[]>();
for (const form of TABLES.flat()) FUNCTIONS.set(form.name, [...(FUNCTIONS.get(form.name) ?? []), form]);

export const isOperator = (name: string) => !/^\w{3}/.test(name);

/** Why no form of a function takes these arguments, given by their kinds and in words. */
export function misfit(name: string, kinds: ReadonlyArray<Kind | "any">, described: string[]): string {
  const problem = `${name} cannot take ${described.join(" and ") || "nothing"}.`;
  if (name === "in") return `${problem} It looks in a list or a map. For text, use contains().`;
  if (isOperator(name)) {
    const isMixed = kinds.includes("string") && (kinds.includes("int") || kinds.includes("double"));
    return isMixed ? `${problem} Convert one with string(), int() or double().` : problem;
  }
  const forms = (FUNCTIONS.get(name) ?? []).map(({ parameters }) => `${name}(${parameters.join(", ")})`);
  return `${problem} Write ${forms.join(" or ")}.`;
}
