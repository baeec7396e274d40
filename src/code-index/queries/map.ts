import { isWithin } from "../../base/paths.ts";
import type { MapAnswer } from "../answers.ts";
import { isFunction } from "../facts/facts.ts";
import { type FileRecord, keyOf } from "../facts/record.ts";
import { languageOf } from "../languages/all.ts";
import { addTo } from "../lists-by-key.ts";
import { mapLineOf } from "../report/map-line.ts";
import type { Entity } from "../resolve/source-file.ts";
import { describe, holderOf, isIncidental, isPlaced } from "./describe.ts";
import type { Context } from "./lookups.ts";
import { Sight } from "./sight.ts";

/** Fewer than most tokenizers get from code, so that the budget holds. */
const BYTES_PER_TOKEN = 3;
/** About what a file takes in a map: its path and one symbol. */
const TOKENS_PER_FILE = 20;
const DAMPING = 0.85;
const ROUNDS = 20;
/** A name that more files than this declare is too common to tell anything. */
const DECLARERS_MAX = 20;
const TEST_WEIGHT = 0.1;

export interface MapQuestion {
  tokens: number;
  /** Only what is in this file or folder is shown. */
  path?: string;
}

interface Node {
  path: string;
  record: FileRecord;
  isTest: boolean;
  rank: number;
  leadsTo: Array<{ node: Node; weight: number }>;
  /** How many other files use each of its top-level names, by key. */
  users: Map<number, number>;
}

/** PageRank over files, where a file leads to those that it can see and that declare the names it uses. */
function rankFiles({ resolver: { codebase } }: Context): { nodes: Node[]; mentions: Map<number, number> } {
  const nodes: Node[] = [...codebase.sources()].map(([path, record]) => {
    const isTest = languageOf(path)?.isTest(path) ?? false;
    return { path, record, isTest, rank: 1, leadsTo: [], users: new Map() };
  });
  const declarers = new Map<number, Node[]>();
  for (const node of nodes)
    for (const key of node.record.offers) if (!node.isTest) addTo(declarers, key, node);
  const mentions = new Map<number, number>();
  const sight = new Sight(codebase);
  for (const node of nodes) {
    const sees = sight.from(node.path);
    const weights = new Map<Node, number>();
    for (const key of node.record.uses) {
      mentions.set(key, (mentions.get(key) ?? 0) + 1);
      const all = declarers.get(key) ?? [];
      if (all.length > DECLARERS_MAX || all.includes(node)) continue;
      const owners = all.filter(({ path }) => sees(path));
      for (const owner of owners) {
        weights.set(owner, (weights.get(owner) ?? 0) + 1 / owners.length);
        owner.users.set(key, (owner.users.get(key) ?? 0) + 1 / owners.length);
      }
    }
    const total = [...weights.values()].reduce((sum, weight) => sum + weight, 0);
    node.leadsTo = [...weights].map(([to, weight]) => ({ node: to, weight: weight / total }));
  }
  for (let round = 0; round < ROUNDS; round++) {
    const before = nodes.map(({ rank }) => rank);
    for (const node of nodes) node.rank = (1 - DAMPING) * (node.isTest ? TEST_WEIGHT : 1);
    for (const [index, { leadsTo }] of nodes.entries()) {
      for (const { node, weight } of leadsTo) node.rank += DAMPING * weight * (before[index] ?? 0);
    }
  }
  return { nodes: nodes.sort((a, b) => b.rank - a.rank || (a.path < b.path ? -1 : 1)), mentions };
}

/** The symbols that a symbol is shown beneath, outermost first. Nothing, if it is not for a map. */
function ancestryOf(entity: Entity): Entity[] | undefined {
  if (entity.kind === "field" || isIncidental(entity)) return undefined;
  const holder = holderOf(entity);
  if (!holder) return [];
  if (isFunction(holder) || holder.kind === "variable") return undefined;
  const above = ancestryOf(holder);
  return above && (isPlaced(holder) ? [...above, holder] : above);
}

export function drawMap(context: Context, { tokens, path }: MapQuestion): MapAnswer {
  const { nodes, mentions } = rankFiles(context);
  const wanted = nodes.filter((node) => !path || isWithin(path, node.path));
  const filesMax = Math.ceil(tokens / TOKENS_PER_FILE);
  const candidates = wanted.slice(0, filesMax).flatMap((node) => {
    const entities = context.resolver.codebase.file(node.path)?.entities.filter(isPlaced) ?? [];
    const scored = entities.flatMap((entity) => {
      const above = ancestryOf(entity);
      if (!above) return [];
      const use = Math.min(
        mentions.get(keyOf(entity.name)) ?? 0,
        node.users.get(keyOf(above[0]?.name ?? entity.name)) ?? 0,
      );
      return { entity, above, score: (Math.sqrt(node.rank) * Math.sqrt(use + 0.1)) / (1 + above.length) };
    });
    // Each further symbol of one file tells less.
    return scored
      .sort((a, b) => b.score - a.score)
      .map((each, index) => ({ ...each, score: each.score / Math.sqrt(1 + index) }));
  });

  const shown = new Map<string, Map<Entity, number>>();
  let bytesLeft = tokens * BYTES_PER_TOKEN;
  let truncated = wanted.length > filesMax;
  for (const { entity, above } of candidates.sort((a, b) => b.score - a.score)) {
    const { path: file } = entity.file;
    const own = shown.get(file) ?? new Map<Entity, number>();
    const added = [...above, entity]
      .map((each, depth) => ({ each, depth }))
      .filter(({ each }) => !own.has(each));
    const lines = [
      ...(own.size > 0 ? [] : [file]),
      ...added.map(({ each, depth }) => mapLineOf({ ...describe(each), depth })),
    ];
    const bytes = lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);
    truncated ||= bytes > bytesLeft;
    if (bytes > bytesLeft) continue;
    bytesLeft -= bytes;
    for (const { each, depth } of added) own.set(each, depth);
    shown.set(file, own);
  }
  const files = [...shown].map(([file, own]) => ({
    path: file,
    symbols: [...own]
      .map(([entity, depth]) => ({ ...describe(entity), depth }))
      .sort((a, b) => a.line - b.line),
  }));
  const used = Math.ceil(tokens - bytesLeft / BYTES_PER_TOKEN);
  // The ranking goes by names and imports, and resolves nothing.
  return { tokens: used, files, approximate: true, truncated, index: context.index };
}
