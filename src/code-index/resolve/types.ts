import { ANY_TYPE } from "../facts/facts.ts";
import type { Language } from "../languages/language.ts";
import type { Resolution } from "./resolution.ts";
import { type Entity, isVariable, type SourceFile, twinsOf } from "./source-file.ts";
import {
  alternativesOf,
  type Bindings,
  type Instance,
  instanceOf,
  mapAlternatives,
  substitute,
  UNKNOWN,
  unionOf,
  type Value,
} from "./values.ts";

const ANCESTORS_MAX = 200;
const INFERENCE_DEPTH_MAX = 5;

/** How types relate: their arguments, what they inherit, and what extends them. */
export class Types {
  readonly #extensions = new Map<Language, Map<string, Entity[]>>();

  constructor(private readonly resolution: Resolution) {}

  /** Any value of this type. */
  instantiate(type: Value, args: readonly Value[]): Value {
    return mapAlternatives(type, (each) => {
      if (each.is === "outside") return { ...each, as: args.length > 0 ? "wrapper" : "instance" };
      if (each.is !== "type") return UNKNOWN;
      if (each.of.is !== "instance") return each.of;
      const { entity } = each.of;
      const bindings = new Map(each.of.bindings);
      for (const twin of twinsOf(entity)) {
        for (const [index, variable] of this.variablesOf(twin).entries()) {
          const given = args[index] ?? this.resolution.valueOf(twin.file, variable.value);
          if (given.is !== "unknown") bindings.set(variable, given);
        }
      }
      if (entity.value === undefined) return instanceOf(entity, bindings);
      return substitute(this.resolution.valueOf(entity.file, entity.value), bindings);
    });
  }

  variablesOf({ file, typeParameters, variables = [] }: Entity): Entity[] {
    if (typeParameters) return file.entitiesAt(typeParameters);
    const values = variables.map((id) => this.resolution.valueOf(file, id));
    const found = values.flatMap((value) =>
      value.is === "type" && value.of.is === "variable" ? value.of.entity : [],
    );
    return [...new Set(found)];
  }

  /** What is known of a variable that nothing has bound. */
  boundOf(entity: Entity): Value {
    const { file, kind, bases = [] } = entity;
    if (isVariable(entity)) return unionOf(bases.map((base) => this.resolution.valueOf(file, base)));
    if (kind !== "extension") return instanceOf(entity);
    return unionOf([this.resolution.valueOf(file, entity.value), instanceOf(entity)]);
  }

  basesOf({ entity, bindings }: Instance): Value[] {
    return twinsOf(entity).flatMap(({ file, bases = [] }) =>
      bases.flatMap((base) => alternativesOf(substitute(this.resolution.valueOf(file, base), bindings))),
    );
  }

  /** The value's own type, its extensions, and then all that they inherit from, nearest first. */
  ancestryOf(value: Value, from?: SourceFile): Value[] {
    const ancestry: Value[] = [];
    const seen = new Set<Entity>();
    let level = [value];
    let count = 0;
    while (level.length > 0 && count < ANCESTORS_MAX) {
      // Before its extensions join it, of which a type may have any number.
      count += level.length;
      const next: Value[] = [];
      for (const each of level) {
        if (each.is === "instance") {
          if (seen.has(each.entity)) continue;
          seen.add(each.entity);
        }
        if (each.is === "instance" || each.is === "variable") from ??= each.entity.file;
        ancestry.push(each);
        if (each.is === "variable") level.push(...this.#boundsOnce(each.entity, ancestry));
        else if (from) level.push(...this.extensionsOf(each, from));
        if (each.is === "instance") next.push(...this.basesOf(each));
      }
      level = next;
    }
    return from?.language.inheritsDepthFirst ? this.#depthFirst(ancestry) : inheritanceOrder(ancestry);
  }

  /** Each type before its bases, and those from left to right. */
  #depthFirst(ancestry: readonly Value[]): Value[] {
    const unplaced = new Set(ancestry.filter((each) => each.is === "instance"));
    const order: Value[] = [];
    const place = (type: Value) => {
      const own = [...unplaced].find((each) => isSameType(each, type));
      if (!own) return;
      unplaced.delete(own);
      for (const base of this.basesOf(own).reverse()) place(base);
      order.unshift(own);
    };
    for (const each of ancestry) place(each);
    return [...order, ...ancestry.filter((each) => each.is !== "instance")];
  }

  #boundsOnce(entity: Entity, ancestry: readonly Value[]): readonly Value[] {
    const times = ancestry.filter((each) => each.is === "variable" && each.entity === entity).length;
    return times > 1 ? [] : alternativesOf(this.boundOf(entity));
  }

  extensionsOf(value: Value, from: SourceFile): Instance[] {
    const name = typeNameOf(value);
    if (!name || !from.language.hasExtensions) return [];
    return this.#extensionsNamed(name, from).flatMap((extension) => {
      const target = this.resolution.valueOf(extension.file, extension.value);
      if (!alternativesOf(target).some((each) => isSameType(each, value))) return [];
      const bindings = new Map<Entity, Value>();
      this.infer(target, value, extension.file.entitiesAt(extension.typeParameters), bindings);
      return instanceOf(extension, bindings);
    });
  }

  /** Those that extend any type within some bounds, which are not checked. */
  blanketsOf(from: SourceFile): Instance[] {
    return from.language.hasExtensions
      ? this.#extensionsNamed(ANY_TYPE, from).map((each) => instanceOf(each))
      : [];
  }

  #extensionsNamed(name: string, { language }: SourceFile): Entity[] {
    const { codebase } = this.resolution;
    const prelude = codebase.preludeOf(language);
    const known = this.#extensions.get(language) ?? new Map<string, Entity[]>();
    let found = known.get(name);
    if (!found) {
      found = [...codebase.declaring(name, language), ...(prelude ? [prelude] : [])]
        .flatMap((file) => file.named(name))
        .filter(({ kind }) => kind === "extension")
        // A type's own methods hide those of its traits.
        .sort((a, b) => (a.bases?.length ?? 0) - (b.bases?.length ?? 0));
      this.#extensions.set(language, known.set(name, found));
    }
    return found;
  }

  /** Binds those of `variables` that occur in `pattern` to what stands in their place in `actual`. */
  infer(
    pattern: Value,
    actual: Value,
    variables: readonly Entity[],
    into: Map<Entity, Value>,
    depth = 0,
  ): void {
    if (actual.is === "unknown" || depth > INFERENCE_DEPTH_MAX) return;
    const within = (inner: Value, given: Value = UNKNOWN) =>
      this.infer(inner, given, variables, into, depth + 1);
    const { calls } = this.resolution;
    if (pattern.is === "variable") {
      const isOpen = variables.includes(pattern.entity) || pattern.entity.isTypeVariable;
      if (!isOpen || into.has(pattern.entity)) return;
      into.set(pattern.entity, actual);
      within(this.boundOf(pattern.entity), actual);
    } else if (pattern.is === "union") {
      // `T | Promise<T>`: the option that says more goes first.
      const isBare = (option: Value) => Number(option.is === "variable");
      for (const option of pattern.values.toSorted((a, b) => isBare(a) - isBare(b))) within(option, actual);
    } else if (actual.is === "union") {
      for (const option of actual.values) within(pattern, option);
    } else if (pattern.is === "tuple" && actual.is === "tuple") {
      for (const [index, item] of pattern.values.entries()) within(item, actual.values[index]);
    } else if (pattern.is === "type" && actual.is === "type") {
      within(pattern.of, actual.of);
    } else if (actual.is === "function" || actual.is === "type") {
      const wanted = calls.signatureOf(pattern);
      const given = actual.is === "function" ? calls.signatureOf(actual) : undefined;
      if (wanted)
        within(calls.returnOf(wanted), given ? calls.returnOf(given) : this.instantiate(actual, []));
    } else if (pattern.is === "instance") {
      const bindings = this.#bindingsAs(actual, pattern.entity);
      for (const [variable, inner] of pattern.bindings) within(inner, bindings?.get(variable));
    }
  }

  #bindingsAs(value: Value, entity: Entity): Bindings | undefined {
    const fits = (each: Value): each is Instance => each.is === "instance" && each.entity === entity;
    return (fits(value) ? value : this.ancestryOf(value).find(fits))?.bindings;
  }
}

function typeNameOf(value: Value): string | undefined {
  if (value.is === "outside") return value.name;
  return value.is === "instance" && value.entity.kind !== "extension" ? value.entity.name : undefined;
}

export function isSameType(a: Value, b: Value): boolean {
  if (a.is === "outside" && b.is === "outside") return a.name === b.name;
  return a.is === "instance" && b.is === "instance" && a.entity === b.entity;
}

/** A class's method, however far up, is the one that runs, and not an interface's. */
function inheritanceOrder(ancestry: Value[]): Value[] {
  const isContract = (value: Value) =>
    value.is === "instance" && /^(interface|trait)$/.test(value.entity.kind);
  return [...ancestry.filter((value) => !isContract(value)), ...ancestry.filter(isContract)].sort(
    (a, b) => Number(b === ancestry[0]) - Number(a === ancestry[0]),
  );
}
