import type { Match, Reference, Relation } from "../answers.ts";
import { isUse, type TermId, type Use, WHOLE_MODULE } from "../facts/facts.ts";
import type { Resolver } from "../resolve/resolver.ts";
import { type Entity, ownerOf, type SourceFile, twinsOf } from "../resolve/source-file.ts";
import { isFound, isKnown, type Meaning, NO_BINDINGS, UNKNOWN } from "../resolve/values.ts";
import { byPlace, qualifiedName } from "./describe.ts";
import { mayYetMean } from "./doubts.ts";
import { familyOf, libraryBaseOf, mayReceive } from "./family.ts";

/** A use that may be of the symbol. */
export interface Hit {
  file: SourceFile;
  use: Use;
  /** What it resolves to. A match by name alone has nothing. */
  entity?: Entity;
  relation?: Relation;
  /** It is a member of this type, from a library, which the symbol's class extends or implements. */
  libraryBase?: string;
}

export interface Uses {
  related: Entity[];
  resolved: Hit[];
  byName: Hit[];
}

/** Every use of a symbol, under whatever name. Those of a constructor are the calls of its class. */
export function usesOf(resolver: Resolver, symbol: Entity): Uses {
  const family = familyOf(resolver, symbol);
  const related = [...family.keys()].filter(({ file }) => !file.isPrelude);
  const mayRun = ([, relation]: [Entity, Relation]) =>
    relation !== "beside" || symbol.file.language.comparesShapes;
  const uses = { related, ...search(resolver, symbol, new Map([...family].filter(mayRun))) };
  const made = symbol.kind === "constructor" ? ownerOf(symbol) : undefined;
  if (!made?.name) return uses;
  const ofClass = usesOf(resolver, made);
  uses.byName = uses.byName.concat(ofClass.byName.filter(isCall));
  for (const hit of ofClass.resolved.filter(isCall)) {
    const chosen = constructorFor(resolver, hit, symbol);
    if (!isFound(chosen)) uses.byName.push({ file: hit.file, use: hit.use });
    else if (chosen.some(({ entity }) => entity === symbol)) uses.resolved.push({ ...hit, entity: symbol });
  }
  return uses;
}

/** Which of a constructor and its overloads is run by a call of their class. */
function constructorFor(resolver: Resolver, { file, use }: Hit, one: Entity): Meaning {
  const overloads = one.file.bound(one.scope, one.name).filter(({ kind }) => kind === "constructor");
  const found = overloads.map((entity) => ({ entity, bindings: NO_BINDINGS }));
  if (!file.language.hasOverloads || found.length === 1) return found;
  return use.call === undefined ? UNKNOWN : resolver.calls.narrow(found, file, use.call);
}

function search(resolver: Resolver, symbol: Entity, family: ReadonlyMap<Entity, Relation>) {
  const own = twinsOf(symbol);
  const { codebase } = resolver;
  const { language } = symbol.file;
  const resolved: Hit[] = [];
  const byName: Hit[] = [];
  const visited = new Set<string>();
  const pending = [{ name: symbol.name, files: codebase.using(symbol.name, language) }];
  const namesQueued = new Set([symbol.name]);

  function follow(alias: Entity): void {
    if (alias.name === "default" || alias.name === WHOLE_MODULE) {
      // Every file has these names, so only those that import this one are looked at.
      const paths = [alias.file.path, ...codebase.importersOf(alias.file.path)];
      pending.push({ name: alias.name, files: paths.flatMap((path) => codebase.file(path) ?? []) });
    } else if (!namesQueued.has(alias.name)) {
      namesQueued.add(alias.name);
      pending.push({ name: alias.name, files: codebase.using(alias.name, language) });
    }
  }

  function consider(file: SourceFile, id: TermId, use: Use): void {
    const meaning = resolver.meaningOf(file, id);
    const targets = isFound(meaning) ? meaning.map((found) => found.entity) : [];
    const entity = targets.find((each) => own.includes(each)) ?? targets.find((each) => family.has(each));
    const alias = entity && file.entityAt(use.alias);
    if (alias) follow(alias);
    if (!use.line) return;
    if (!entity) {
      const isNamesake = use.name === symbol.name && use.spaces & symbol.spaces;
      if (!isNamesake || !mayYetMean(resolver, file, id, use, symbol)) return;
      const libraryBase = libraryBaseOf(resolver, file, use, symbol);
      if (libraryBase) resolved.push({ file, use, entity: symbol, relation: "above", libraryBase });
      else byName.push({ file, use });
      return;
    }
    const isStandard = entity.file.isPrelude;
    if (isStandard && !mayReceive(resolver, file, use, symbol)) return;
    // Which implementation of a standard trait is meant is settled by types that the text may not give.
    if (isStandard && ownerOf(entity)?.kind === "trait") byName.push({ file, use });
    else resolved.push({ file, use, entity, relation: family.get(entity) });
  }

  for (const alias of aliasesInPlace(symbol)) follow(alias);
  for (const { name, files } of pending) {
    for (const file of files) {
      if (visited.has(`${name}\0${file.path}`)) continue;
      visited.add(`${name}\0${file.path}`);
      for (const id of file.usesOf(name)) {
        const use = file.facts.terms[id];
        if (!isUse(use) || (!use.line && use.alias === undefined) || !applies(resolver, file, use)) continue;
        consider(file, id, use);
      }
    }
  }
  return { resolved, byName };
}

/** The exports that a symbol is written in, as in `export default function name() {}`. */
function aliasesInPlace({ file, id }: Entity): Entity[] {
  return file.allBound(file.facts.exports).filter(({ kind, value }) => {
    const term = kind === "alias" && value !== undefined ? file.facts.terms[value] : undefined;
    return term?.op === "declared" && term.declaration === id;
  });
}

function applies(resolver: Resolver, file: SourceFile, { given, unless }: Use): boolean {
  const hasValue = (id: number) => isKnown(resolver.valueOf(file, id));
  return (given === undefined || hasValue(given)) && (unless === undefined || !hasValue(unless));
}

/** The uses of a name that lead to no symbol of the project. */
export function strayUsesOf(
  resolver: Resolver,
  name: string,
  { withOutside }: { withOutside: boolean },
): Hit[] {
  return resolver.codebase.using(name).flatMap((file) =>
    file.usesOf(name).flatMap((id) => {
      const use = file.facts.terms[id];
      if (!isUse(use) || !use.line || !applies(resolver, file, use)) return [];
      const meaning = resolver.meaningOf(file, id);
      const isOutside = isFound(meaning)
        ? meaning.every((each) => each.entity.file.isPrelude)
        : meaning.is === "outside";
      return (isOutside ? withOutside : !isKnown(meaning)) ? { file, use } : [];
    }),
  );
}

/** Reading a property that has a getter calls it. */
export function isCall({ use, entity }: Hit): boolean {
  return use.role === "call" || (entity?.kind === "property" && use.role === undefined);
}

export function referenceOf(hit: Hit): Reference {
  const { file, use, entity, relation, libraryBase } = hit;
  const holder = file.entityAt(use.holder);
  const match: Match = entity ? "resolved" : "name";

  return {
    path: file.path,
    line: use.line ?? 0,
    column: use.column ?? 0,
    role: isCall(hit) ? "call" : (use.role ?? "use"),
    match,
    within: holder?.name ? qualifiedName(holder) : null,
    through: entity &&
      relation && { name: libraryBase ? `${libraryBase}.${use.name}` : qualifiedName(entity), relation },
  };
}

export function inOrder(hits: readonly Hit[]): Hit[] {
  const placeOf = ({ file, use }: Hit) => ({ path: file.path, line: use.line ?? 0, column: use.column });
  const sorted = hits.toSorted((a, b) => byPlace(placeOf(a), placeOf(b)));
  return sorted.filter(
    (hit, index) => index === 0 || byPlace(placeOf(hit), placeOf(sorted[index - 1] ?? hit)) !== 0,
  );
}
