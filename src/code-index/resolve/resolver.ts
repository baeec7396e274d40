import { posix } from "node:path";
import { isFunction, isType, isUse, NONE, type Term, type TermId, TYPE } from "../facts/facts.ts";
import { Calls } from "./calls.ts";
import type { Codebase } from "./codebase.ts";
import { Members } from "./members.ts";
import { Memory, type Table } from "./memory.ts";
import { Names } from "./names.ts";
import type { Resolution } from "./resolution.ts";
import { type Entity, isVariable, type SourceFile } from "./source-file.ts";
import { Types } from "./types.ts";
import {
  alternativesOf,
  type Found,
  instanceOf,
  isFound,
  isKnown,
  type Meaning,
  mapAlternatives,
  NO_BINDINGS,
  substitute,
  UNKNOWN,
  unionOf,
  type Value,
} from "./values.ts";

/** Works out what terms mean, on demand, and remembers it. A change to any file needs a new one. */
export class Resolver implements Resolution {
  readonly names: Names = new Names(this);
  readonly members: Members = new Members(this);
  readonly types: Types = new Types(this);
  readonly calls: Calls = new Calls(this);
  readonly memory = new Memory();
  readonly #values: Table<Term, Value> = new Map();
  readonly #meanings: Table<Term, Meaning> = new Map();

  constructor(readonly codebase: Codebase) {}

  meaningOf(file: SourceFile, id: TermId): Meaning {
    const term = file.facts.terms[id];
    if (!term) return UNKNOWN;
    return this.memory.recall(this.#meanings, term, () => this.#mean(file, term, id));
  }

  valueOf(file: SourceFile, id: TermId | undefined): Value {
    const term = file.facts.terms[id ?? NONE];
    if (!term || id === undefined) return UNKNOWN;
    return this.memory.recall(this.#values, term, () => this.#evaluate(file, term, id));
  }

  #mean(file: SourceFile, term: Term, id: TermId): Meaning {
    if (isUse(term)) {
      const meaning =
        term.op === "name"
          ? this.names.lookUp(file, term, id)
          : this.members.find(this.valueOf(file, term.of), term.name, term.spaces, file);
      if (!file.language.hasOverloads || !isFound(meaning) || term.call === undefined) return meaning;
      return this.calls.narrow(meaning, file, term.call);
    }
    const entity = term.op === "declared" ? file.entityAt(term.declaration) : undefined;
    if (entity) return [{ entity, bindings: NO_BINDINGS }];
    if (term.op !== "either") return this.valueOf(file, id);
    for (const option of term.terms) {
      const meaning = this.meaningOf(file, option);
      if (isKnown(meaning)) return meaning;
    }
    return UNKNOWN;
  }

  #evaluate(file: SourceFile, term: Term, id: TermId): Value {
    const value = (other: TermId) => this.valueOf(file, other);
    switch (term.op) {
      case "name":
      case "member":
      case "declared":
        return this.valueOfMeaning(this.meaningOf(file, id));
      case "module":
        return this.names.moduleValue(
          this.codebase.locate(term.specifier, file.path, file.language),
          file,
          posix.basename(term.specifier),
        );
      case "self":
      case "super": {
        const entity = file.entityAt(term.declaration);
        if (!entity) return UNKNOWN;
        return term.op === "self"
          ? { is: "variable", entity }
          : unionOf(this.types.basesOf(instanceOf(entity)));
      }
      case "builtin": {
        const type = this.valueOfMeaning(this.names.inPrelude(file, term.name, TYPE));
        return this.types.instantiate(type, term.args.map(value));
      }
      case "instance":
        return this.types.instantiate(value(term.of), term.args.map(value));
      case "outside":
        return { is: "outside", name: term.name, as: "instance" };
      case "matched": {
        const subject = alternativesOf(value(term.subject)).find((each) => each.is === "instance");
        const whole = this.types.instantiate(value(term.of), []);
        return whole.is === "instance" && subject ? { ...whole, bindings: subject.bindings } : whole;
      }
      case "type":
        return mapAlternatives(value(term.of), (of) => (of.is === "unknown" ? of : { is: "type", of }));
      case "call":
        return this.calls.resultOf(file, term);
      case "argument":
        return this.calls.expectedAt(file, term.of, term.index);
      case "parameter":
        return this.calls.parameterOf(value(term.of), term.index);
      case "item":
        return mapAlternatives(
          value(term.of),
          (of) => (of.is === "tuple" && of.values[term.index]) || UNKNOWN,
        );
      case "tuple":
        return { is: "tuple", values: term.terms.map(value) };
      case "union":
        return unionOf(term.terms.map(value));
      case "either":
        return value(term.terms.find((option) => value(option).is !== "unknown") ?? NONE);
    }
  }

  valueOfMeaning(meaning: Meaning): Value {
    if (!isFound(meaning)) return meaning.is === "outside" && meaning.as === "member" ? UNKNOWN : meaning;
    const isOverload = ({ entity }: Found) => isFunction(entity) && entity.value === undefined;
    const typed = meaning.filter(({ entity }) => entity.isTyped);
    const values: Value[] = [];
    let overloads: Entity[] = [];
    for (const found of typed.length > 0 ? typed : meaning) {
      const { entity, bindings } = found;
      if (!isOverload(found)) values.push(substitute(this.#valueOfEntity(entity), bindings));
      else if (overloads[0]?.file === entity.file && overloads[0].scope === entity.scope)
        overloads.push(entity);
      else {
        overloads = [entity];
        values.push({ is: "function", overloads, bindings });
      }
    }
    return unionOf(values);
  }

  #valueOfEntity(entity: Entity): Value {
    if (isVariable(entity)) return { is: "type", of: { is: "variable", entity } };
    if (isType(entity) || entity.members !== undefined) return { is: "type", of: instanceOf(entity) };
    return this.valueOf(entity.file, entity.value);
  }
}
