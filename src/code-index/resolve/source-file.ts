import { type Declaration, type Facts, isUse, type ScopeId, type TermId } from "../facts/facts.ts";
import type { Language } from "../languages/language.ts";
import { addTo } from "../lists-by-key.ts";

/** A declaration, with its file. There is one object for each, so they compare by identity. */
export interface Entity extends Declaration {
  file: SourceFile;
}

const NOTHING: never[] = [];

/** A file's facts, unpacked for looking things up. */
export class SourceFile {
  readonly entities: Entity[];
  readonly #bindings: Array<Map<string, Entity[]> | undefined> = [];
  #uses: Map<string, TermId[]> | undefined;
  #byName: Map<string, Entity[]> | undefined;

  constructor(
    readonly path: string,
    readonly language: Language,
    readonly facts: Facts,
  ) {
    this.entities = facts.declarations.map((declaration) => Object.assign(declaration, { file: this }));
    for (const entity of this.entities) {
      if (entity.name === "" || entity.kind === "extension") continue;
      const names = this.#bindings[entity.scope] ?? new Map();
      this.#bindings[entity.scope] = names;
      addTo(names, entity.name, entity);
    }
  }

  get isPrelude(): boolean {
    return this.path === "";
  }

  bound(scope: ScopeId | undefined, name: string): readonly Entity[] {
    return (scope === undefined ? undefined : this.#bindings[scope]?.get(name)) ?? NOTHING;
  }

  allBound(scope: ScopeId | undefined): Entity[] {
    return scope === undefined ? [] : [...(this.#bindings[scope]?.values() ?? [])].flat();
  }

  /** The declarations of a name, in any scope. */
  named(name: string): readonly Entity[] {
    if (!this.#byName) {
      this.#byName = new Map();
      for (const entity of this.entities) addTo(this.#byName, entity.name, entity);
    }
    return this.#byName.get(name) ?? NOTHING;
  }

  usesOf(name: string): readonly TermId[] {
    if (!this.#uses) {
      this.#uses = new Map();
      for (const [id, term] of this.facts.terms.entries()) if (isUse(term)) addTo(this.#uses, term.name, id);
    }
    return this.#uses.get(name) ?? NOTHING;
  }

  entitiesAt(ids: readonly number[] = NOTHING): Entity[] {
    return ids.flatMap((id) => this.entities[id] ?? []);
  }

  entityAt(id: number | undefined): Entity | undefined {
    return id === undefined ? undefined : this.entities[id];
  }
}

/** The type or extension of which it is a member. */
export function ownerOf({ file, scope }: Entity): Entity | undefined {
  return file.entityAt(file.facts.scopes[scope]?.owner);
}

/** It and the other declarations that make one symbol with it: overloads, a getter's setter, a merged interface. */
export function twinsOf(entity: Entity): readonly Entity[] {
  const { file, scope, name, line, column } = entity;
  if (name === "" || entity.kind === "extension") return [entity];
  const namesakes = file.bound(scope, name);
  // There, only a record's component is two declarations: a field and a method.
  if (file.language.hasOverloads)
    return namesakes.filter((twin) => twin.line === line && twin.column === column);
  return namesakes.filter(
    (twin) => twin.spaces & entity.spaces && twin.kind !== "alias" && twin.isStatic === entity.isStatic,
  );
}

export function isVariable({ kind, isTypeVariable = false }: Entity): boolean {
  return kind === "type parameter" || isTypeVariable;
}
