import type { Json, JsonObject } from "../../base/json.ts";
import { listSome, suggest } from "../../base/wording.ts";
import { clip } from "../expressions/wording.ts";
import type { Definition, Input } from "./types.ts";

const TYPE_NAMES: Record<Input["type"], string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
};

const SHOWN_CHARACTERS = 60;

/** Fills in the defaults. Nothing is converted: "3" is not a number. */
export function bindInputs(
  definition: Definition,
  given: JsonObject,
): { inputs: JsonObject } | { problem: string } {
  const declared = definition.inputs ?? {};
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(declared, name));
  if (unknown !== undefined) {
    return {
      problem: `There is no input named ${shown(unknown)}. ${suggest(unknown, Object.keys(declared))}`,
    };
  }
  const missing = missingInputs(definition, given);
  if (missing) return { problem: `No value was given for ${missing}.` };
  const inputs: JsonObject = {};
  for (const [name, input] of Object.entries(declared)) {
    const value = (given[name] === undefined ? defaultOf(input) : given[name]) as Json;
    const problem = valueProblem(input, value);
    if (problem) return { problem: `The input "${name}" ${problem}.` };
    inputs[name] = value;
  }
  return { inputs };
}

/** The required inputs that were not given, in words. */
export function missingInputs({ inputs = {} }: Definition, given: JsonObject): string | undefined {
  const missing = Object.entries(inputs)
    .filter(([name, input]) => defaultOf(input) === undefined && given[name] === undefined)
    .map(([name, { type }]) => `"${name}" (${TYPE_NAMES[type]})`);
  if (missing.length === 0) return undefined;
  return `the required ${missing.length === 1 ? "input" : "inputs"} ${listSome(missing)}`;
}

function defaultOf(input: Input): Json | undefined {
  return input.default === undefined && input.required === false ? null : input.default;
}

export function valueProblem(input: Input, value: Json): string | undefined {
  const { type, enum: choices } = input;
  if (value === null && defaultOf(input) === null) return undefined;
  if (!hasType(type, value)) return `must be ${TYPE_NAMES[type]}, not ${shown(value)}`;
  if (!choices || choices.some((choice) => isSame(choice, value))) return undefined;
  return `must be one of ${listSome(choices.map(shown), 16)}, not ${shown(value)}`;
}

function hasType(type: Input["type"], value: Json): boolean {
  if (type === "integer") return Number.isSafeInteger(value);
  if (type === "number") return Number.isFinite(value);
  return value !== null && type === (Array.isArray(value) ? "array" : typeof value);
}

function isSame(one: unknown, other: unknown): boolean {
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return one === other;
  if (Array.isArray(one) !== Array.isArray(other)) return false;
  const others = new Map(Object.entries(other));
  const entries = Object.entries(one);
  return entries.length === others.size && entries.every(([key, value]) => isSame(value, others.get(key)));
}

function shown(value: Json): string {
  if (typeof value === "object" && value !== null)
    return TYPE_NAMES[Array.isArray(value) ? "array" : "object"];
  if (typeof value !== "string") return String(value);
  return JSON.stringify(clip(value, SHOWN_CHARACTERS));
}
