import type {
  Caller,
  CallersAnswer,
  Coverage,
  ReferencesAnswer,
  SymbolsAnswer,
  TargetAnswer,
} from "../answers.ts";
import { isFunction, isType } from "../facts/facts.ts";
import type { Resolver } from "../resolve/resolver.ts";
import { type Entity, twinsOf } from "../resolve/source-file.ts";
import { hasGaps } from "./coverage.ts";
import { byPlace, describe, holderOf, isIncidental, isPlaced } from "./describe.ts";
import { entitiesFor, likeliest, similarTo, type Target } from "./targets.ts";
import { type Hit, inOrder, isCall, referenceOf, strayUsesOf, type Uses, usesOf } from "./uses.ts";

/** How many symbols are offered in the place of an unknown one. */
const SUGGESTIONS = 12;

export interface Context {
  resolver: Resolver;
  index: Coverage;
}

export interface Question {
  target: Target;
  /** List matches by name even when something resolves. */
  loose: boolean;
  limit: number;
}

export function findSymbols({ resolver, index }: Context, { target, limit }: Question): SymbolsAnswer {
  const exact = entitiesFor(resolver, target);
  const rank = (entity: Entity) => Number(isIncidental(entity));
  const found =
    exact.length > 0 ? exact.toSorted((a, b) => rank(a) - rank(b)) : similarTo(resolver, target, limit);
  return {
    target: target.text,
    match: exact.length > 0 ? "exact" : "similar",
    total: found.length,
    symbols: found.slice(0, limit).map(describe),
    approximate: exact.length === 0 || hasGaps(index),
    truncated: found.length > limit,
    index,
  };
}

/** The symbol that a question is about, its uses, and the part of the answer that says so. */
export function aim(
  { resolver, index }: Context,
  { target, loose, limit }: Question,
  fits = (_: Hit) => true,
) {
  const entities = likeliest(entitiesFor(resolver, target));
  const symbol = entities.length === 1 ? entities[0] : undefined;
  const name = target.names.at(-1);
  const isUnknown = entities.length === 0;
  const strays = isUnknown && name ? strayUsesOf(resolver, name, { withOutside: true }) : [];
  const all: Uses = symbol ? usesOf(resolver, symbol) : { related: [], resolved: [], byName: strays };
  const uses = {
    ...all,
    resolved: inOrder(all.resolved.filter(fits)),
    byName: inOrder(all.byName.filter(fits)),
  };
  const shown = isUnknown ? Math.min(limit, SUGGESTIONS) : limit;
  const offered = isUnknown ? similarTo(resolver, target, shown) : entities;
  const candidates = symbol ? [] : offered;
  const ifNotOne = isUnknown ? "unknown" : "ambiguous";
  const answer: TargetAnswer = {
    target: target.text,
    status: symbol ? "found" : ifNotOne,
    symbol: symbol ? describe(symbol) : null,
    candidates: candidates.slice(0, shown).map(describe),
    name_matches: uses.byName.length,
    lists_name_matches: loose || uses.resolved.length === 0,
    approximate: !symbol || uses.byName.length > 0 || hasGaps(index),
    truncated: candidates.length > shown,
    index,
  };
  return { symbol, all, uses, answer };
}

/** Matches by name come after the others, and only if they were asked for or there are no others. */
function listed({ resolved, byName }: Uses, { lists_name_matches }: TargetAnswer): Hit[] {
  return [...resolved, ...(lists_name_matches ? byName : [])];
}

export function findReferences(context: Context, question: Question): ReferencesAnswer {
  const { symbol, uses, answer } = aim(context, question);
  const { limit } = question;
  const hits = listed(uses, answer);
  const twins = symbol ? twinsOf(symbol).filter((twin) => twin !== symbol && isPlaced(twin)) : [];
  const related = [...twins, ...uses.related];
  return {
    ...answer,
    truncated: answer.truncated || hits.length > limit || related.length > limit,
    related: related.slice(0, limit).map(describe).sort(byPlace),
    total: hits.length,
    references: hits.slice(0, limit).map(referenceOf),
  };
}

/** The innermost function with a name; or else the type whose field it sets; or else nothing, for the module. */
function callerFrom(innermost: Entity | undefined): Entity | undefined {
  let holder = innermost;
  while (holder && !isFunction(holder) && !isType(holder)) holder = holderOf(holder);
  // A lambda in a literal is as much a part of the function around it as any other.
  const outer =
    holder?.kind === "function" && isIncidental(holder) ? callerFrom(holderOf(holder)) : undefined;
  return outer ?? holder;
}

export function findCallers(context: Context, question: Question): CallersAnswer {
  const { all, uses, answer } = aim(context, question, isCall);
  const callers = new Map<string, Caller>();
  for (const hit of listed(uses, answer)) {
    const call = referenceOf(hit);
    const entity = callerFrom(hit.file.entityAt(hit.use.holder));
    const key = `${call.match} ${entity?.id} ${call.path}`;
    const caller = callers.get(key) ?? {
      path: call.path,
      symbol: entity ? describe(entity) : null,
      match: call.match,
      calls: [],
    };
    caller.calls.push(call);
    callers.set(key, caller);
  }
  return {
    ...answer,
    truncated: answer.truncated || callers.size > question.limit,
    total: callers.size,
    resolved: [...callers.values()].filter(({ match }) => match === "resolved").length,
    callers: [...callers.values()].slice(0, question.limit),
    other_uses: all.resolved.filter((hit) => !isCall(hit) && hit.use.role !== "import").length,
  };
}
