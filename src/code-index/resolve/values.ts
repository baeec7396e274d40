import type { Module } from "../languages/language.ts";
import { type Entity, ownerOf } from "./source-file.ts";

/** What type variables stand for. A type is itself a variable, for `this` and `Self` within it. */
export type Bindings = ReadonlyMap<Entity, Value>;

export interface Instance {
  is: "instance";
  entity: Entity;
  bindings: Bindings;
}

interface Callable {
  is: "function";
  overloads: readonly Entity[];
  bindings: Bindings;
}

/** Something that is declared outside the project. */
interface Outside {
  is: "outside";
  name: string;
  /**
   * A `path` is a module or a type. An `instance` has only members from outside, but a `wrapper`, which was given
   * type arguments, may pass on the project's. What a `member` holds is not known at all.
   */
  as: "path" | "instance" | "wrapper" | "member";
}

/** As much as the text tells of what an expression is. */
export type Value =
  | Instance
  | Callable
  | { is: "type"; of: Value }
  | { is: "variable"; entity: Entity }
  | { is: "module"; module: Module; from: Entity["file"] }
  | { is: "union" | "tuple"; values: readonly Value[] }
  | Outside
  | { is: "unknown" };

export const UNKNOWN: Value = { is: "unknown" };
export const NO_BINDINGS: Bindings = new Map();

/** Past these, more detail tells nothing, and would let a small file cost much time. */
const UNION_SIZE_MAX = 32;
const NESTING_MAX = 6;

export function instanceOf(entity: Entity, bindings = NO_BINDINGS): Instance {
  return { is: "instance", entity, bindings };
}

export function alternativesOf(value: Value): readonly Value[] {
  return value.is === "union" ? value.values : [value];
}

export function unionOf(all: readonly Value[]): Value {
  if (all.length === 1) return all[0] ?? UNKNOWN;
  const values: Value[] = [];
  for (const value of all.flatMap(alternativesOf)) {
    if (values.length === UNION_SIZE_MAX) break;
    if (value.is !== "unknown" && !values.some((other) => isSame(other, value))) values.push(value);
  }
  return values.length > 1 ? { is: "union", values } : (values[0] ?? UNKNOWN);
}

export function mapAlternatives(value: Value, map: (alternative: Value) => Value): Value {
  return value.is === "union" ? unionOf(value.values.map(map)) : map(value);
}

function isSame(a: Value, b: Value): boolean {
  if (a.is === "instance" && b.is === "instance") {
    return a.entity === b.entity && [...b.bindings].every(([key, value]) => a.bindings.get(key) === value);
  }
  if (a.is === "outside" && b.is === "outside") return a.name === b.name;
  return a === b;
}

export function hasVariable(value: Value): boolean {
  if (value.is === "type") return hasVariable(value.of);
  if (value.is === "instance") return [...value.bindings.values()].some(({ is }) => is === "variable");
  return value.is === "variable" || (value.is === "union" && value.values.some(hasVariable));
}

/** A type with no name, or an alias among a type's members, may mention the variables of what it stands in. */
function seesOuterVariables(entity: Entity): boolean {
  return entity.name === "" || (entity.kind === "type" && ownerOf(entity) !== undefined);
}

export function substitute(value: Value, bindings: Bindings, depth = 0): Value {
  if (bindings.size === 0) return value;
  if (depth > NESTING_MAX) return UNKNOWN;
  const within = (inner: Value) => substitute(inner, bindings, depth + 1);
  const composed = (own: Bindings, captures: boolean) => {
    const all = new Map(captures ? bindings : []);
    for (const [variable, bound] of own) all.set(variable, within(bound));
    return all;
  };
  switch (value.is) {
    case "variable":
      return bindings.get(value.entity) ?? value;
    case "instance":
      return instanceOf(value.entity, composed(value.bindings, seesOuterVariables(value.entity)));
    case "function":
      return { ...value, bindings: composed(value.bindings, true) };
    case "type":
      return { is: "type", of: within(value.of) };
    case "union":
      return unionOf(value.values.map(within));
    case "tuple":
      return { is: "tuple", values: value.values.map(within) };
    default:
      return value;
  }
}

/** A declaration that a name leads to. */
export interface Found {
  entity: Entity;
  bindings: Bindings;
}

/** What a name leads to: declarations, or else only a value, which may be unknown. */
export type Meaning = readonly Found[] | Value;

export function isFound(meaning: Meaning): meaning is readonly Found[] {
  return Array.isArray(meaning);
}

export function isKnown(meaning: Meaning): boolean {
  return isFound(meaning) || meaning.is !== "unknown";
}

/** Everything that was found, or else the best of the rest. */
export function mergeMeanings(meanings: readonly Meaning[]): Meaning {
  const found = meanings.filter(isFound).flat();
  if (found.length > 0) return found;
  return meanings.every(isKnown) ? (meanings[0] ?? UNKNOWN) : UNKNOWN;
}
