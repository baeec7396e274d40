import { ANY, isFunction, NONE, TYPE } from "../facts/facts.ts";
import type { Resolution } from "./resolution.ts";
import { type Entity, type SourceFile, twinsOf } from "./source-file.ts";
import {
  type Found,
  type Instance,
  isFound,
  isKnown,
  type Meaning,
  mergeMeanings,
  UNKNOWN,
  type Value,
} from "./values.ts";

interface Wanted {
  name: string;
  spaces: number;
  isStatic: boolean;
  from: SourceFile;
}

/** How many wrappers, such as a box in a lock's guard, are looked through. */
const DELEGATES_MAX = 4;

/** Finds what `value.name` means. */
export class Members {
  constructor(private readonly resolution: Resolution) {}

  find(of: Value, name: string, spaces: number, from: SourceFile): Meaning {
    return this.#in(of, { name, spaces, from, isStatic: false }, 0);
  }

  #in(of: Value, wanted: Wanted, depth: number): Meaning {
    const { name, spaces, from } = wanted;
    switch (of.is) {
      case "unknown":
        return of;
      case "union":
        return mergeMeanings(of.values.map((value) => this.#in(value, wanted, depth)));
      case "module":
        return this.#inModule(of, wanted);
      case "type":
        return this.#in(of.of, { ...wanted, isStatic: true }, depth);
      case "function": {
        // A function may be a namespace too.
        const namesakes = of.overloads.flatMap(({ file, scope, name }) => file.bound(scope, name));
        const found = this.#own(namesakes, wanted).map((entity) => ({ entity, bindings: of.bindings }));
        return found.length > 0 ? found : UNKNOWN;
      }
      case "outside": {
        const spellings = of.as === "path" ? [`${of.name}_${name}`, name] : [];
        const standard = spellings.map((each) => this.resolution.names.inPrelude(from, each, spaces));
        return standard.find(isKnown) ?? this.#inAncestry(of, wanted, depth);
      }
      default:
        return this.#inAncestry(of, wanted, depth);
    }
  }

  #inModule({ module, from }: Value & { is: "module" }, { name, ...wanted }: Wanted): Meaning {
    const { codebase, names } = this.resolution;
    const spaces = wanted.spaces & (module.spaces ?? ANY);
    if (spaces === 0) return UNKNOWN;
    const meanings = codebase
      .filesOffering(module, name)
      .map((file) => names.inScope(file, file.facts.exports, name, spaces));
    const meaning = mergeMeanings(meanings.filter(isKnown));
    if (isKnown(meaning)) return meaning;
    return names.moduleValue(codebase.modulesOf(from.language).child?.(module, name), from, name);
  }

  #inAncestry(receiver: Value, wanted: Wanted, depth: number): Meaning {
    const { types, names } = this.resolution;
    const { name, spaces, from } = wanted;
    if (receiver.is === "instance" && receiver.entity.kind === "namespace") {
      const { file, members = 0 } = receiver.entity;
      const inside = names.inScope(file, members, name, spaces);
      if (isKnown(inside)) return inside;
    }
    const ancestry = types.ancestryOf(receiver, from);
    const all: Found[] = [];
    for (const ancestor of ancestry) {
      if (ancestor.is !== "instance") continue;
      const found = this.#ofInstance(ancestor, receiver, wanted);
      // Overloads may be spread over a type and those that it inherits from.
      const goesOn = from.language.hasOverloads && found.every(({ entity }) => isFunction(entity));
      all.push(...found);
      if (found.length > 0 && !goesOn) break;
    }
    if (all.length > 0) return all;
    const delegated = this.#inDelegate(receiver, wanted, depth);
    if (isKnown(delegated)) return delegated;
    const blankets = types.blanketsOf(from).flatMap((blanket) => types.ancestryOf(blanket));
    const added = (receiver.is === "outside" && receiver.as === "path" ? [] : blankets).map((each) =>
      each.is === "instance" && !each.entity.file.isPrelude ? this.#ofInstance(each, receiver, wanted) : [],
    );
    return added.find((found) => found.length > 0) ?? missingFrom(receiver, name);
  }

  #ofInstance({ entity, bindings }: Instance, receiver: Value, wanted: Wanted): Found[] {
    const { file, scope, name } = entity;
    const parts = name === "" || entity.kind === "extension" ? twinsOf(entity) : file.bound(scope, name);
    const entities = this.#own(parts, wanted);
    if (entities.length === 0) return [];
    const withSelf = new Map(bindings).set(entity, receiver);
    return entities.flatMap((member) => {
      const target =
        member.kind === "alias" ? this.resolution.meaningOf(file, member.value ?? NONE) : UNKNOWN;
      return isFound(target) ? target : { entity: member, bindings: withSelf };
    });
  }

  #own(parts: readonly Entity[], { name, spaces, isStatic }: Wanted): Entity[] {
    return parts.flatMap((part) => {
      const mustMatch = part.file.language.separatesStatics && part.kind !== "namespace" && part.name !== "";
      return part.file
        .bound(part.members, name)
        .filter((member) => member.spaces & spaces && (!mustMatch || Boolean(member.isStatic) === isStatic));
    });
  }

  #inDelegate(receiver: Value, wanted: Wanted, depth: number): Meaning {
    const { delegate } = wanted.from.language;
    if (!delegate || wanted.isStatic || wanted.name === delegate || depth >= DELEGATES_MAX) return UNKNOWN;
    const type = this.#inAncestry(receiver, { ...wanted, name: delegate, spaces: TYPE }, depth);
    if (!isFound(type)) return UNKNOWN;
    const target = this.resolution.types.instantiate(this.resolution.valueOfMeaning(type), []);
    return this.#in(target, wanted, depth + 1);
  }
}

/** Only a type from outside is sure to have no member of the project's. One of its own may get it in ways unseen. */
function missingFrom(receiver: Value, name: string): Value {
  if (receiver.is === "instance" && receiver.entity.file.isPrelude)
    return { is: "outside", name, as: "member" };
  if (receiver.is !== "outside" || receiver.as === "wrapper") return UNKNOWN;
  return { is: "outside", name, as: receiver.as === "path" ? "path" : "member" };
}
