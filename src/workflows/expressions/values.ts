// CEL's values. Lists and maps wrap JSON as it is, so an expression pays only for the parts that it reads.
import type { Json } from "../../base/json.ts";

export interface Kinds {
  null: null;
  bool: boolean;
  int: bigint;
  double: number;
  string: string;
  list: List;
  map: Dict;
  timestamp: Time;
  duration: Time;
  type: Type;
}
export type Kind = keyof Kinds;
export type Value = Kinds[Kind];

/** `json` never changes. `growing` is JSON that gains entries. `made` holds values that were computed. */
type Origin = "json" | "growing" | "made";

export class List {
  readonly kind = "list";
  constructor(
    readonly items: readonly Json[] | readonly Value[],
    readonly origin: Origin = "made",
  ) {}

  get size(): number {
    return this.items.length;
  }

  at(index: number): Value {
    return read(this.items[index] ?? null, this.origin);
  }
}

export class Dict {
  readonly kind = "map";
  constructor(
    readonly entries: Record<string, Json | Value | undefined>,
    readonly origin: Origin = "made",
  ) {}

  get(key: string): Value | undefined {
    const entry = Object.hasOwn(this.entries, key) ? this.entries[key] : undefined;
    return entry === undefined ? undefined : read(entry, this.origin);
  }
}

export class Time {
  constructor(
    readonly kind: "timestamp" | "duration",
    readonly milliseconds: number,
  ) {}

  toString(): string {
    if (this.kind === "duration") return `${this.milliseconds / 1000}s`;
    return new Date(this.milliseconds).toISOString().replace(".000", "");
  }
}

export class Type {
  readonly kind = "type";
  constructor(readonly of: Kind) {}

  toString(): string {
    return this.of === "null" ? "null_type" : this.of;
  }
}

const NAMED_KINDS = ["null", "bool", "int", "double", "string", "list", "map", "type"] as const;

/** The names that `type(x)` is compared with. */
export const TYPES = new Map(NAMED_KINDS.map((kind) => new Type(kind)).map((type) => [String(type), type]));

function read(held: Json | Value, origin: Origin): Value {
  return origin === "made" ? (held as Value) : fromJson(held as Json);
}

export function fromJson(json: Json): Value {
  if (typeof json === "number") return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (json === null || typeof json !== "object") return json;
  return Array.isArray(json) ? new List(json, "json") : new Dict(json, "json");
}

export function kindOf(value: Value): Kind {
  if (typeof value === "string") return "string";
  if (typeof value === "bigint") return "int";
  if (typeof value === "number") return "double";
  if (typeof value === "boolean") return "bool";
  return value === null ? "null" : value.kind;
}

export function isNumber(value: Value): value is bigint | number {
  return typeof value === "bigint" || typeof value === "number";
}
