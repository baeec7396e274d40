import { chmodSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, ifReachable } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ancestorsOf } from "../../base/paths.ts";
import { unlockFolders } from "../../base/state-files.ts";
import type { LeftOut } from "../../events/schema.ts";
import { FileRules } from "../../policy/file-rules.ts";
import { readSmallFile } from "../git/repository.ts";
import { statWithoutLinks, withoutLinks } from "../no-follow.ts";
import { isReadable, isTooLong, isUnnameable, listFiles } from "../walk.ts";
import { barredChange } from "./barred.ts";
import type { Blobs } from "./blobs.ts";
import { IgnoredPaths } from "./ignored.ts";
import type { Layer } from "./layer.ts";
import type { Originals } from "./originals.ts";
import {
  byPath,
  type Change,
  type Entry,
  type StageState,
  sameEntry,
  type TurnRecord,
  tidyChanges,
} from "./state.ts";
import { withTurn } from "./turn-undo.ts";

export interface Collection {
  root: string;
  turn: TurnRecord;
  layer: Layer;
  originals: Originals;
  blobs: Blobs;
  /** Processes may be changing the layer, so nothing is done to it by a path that could lead through a link. */
  isLive?: boolean;
}

export interface Collected {
  state: StageState;
  /** The layer still shows what a new one, made from this state, would. */
  isFaithful: boolean;
  /** Why a path cannot be staged, if it cannot. */
  omissionOf(path: string): LeftOut | undefined;
}

/** The stage after a turn: every write in the layer is either a change to review, or is left out for a reason. */
export async function collect(collection: Collection, state: StageState): Promise<Collected> {
  const { turn, layer, originals, blobs } = collection;
  let hasOddModes = !collection.isLive && unlockFolders(layer.tree);
  const omitted = new Set<string>();
  const rules = new FileRules(turn.patterns);
  const changes = byPath(state.changes);
  const paths = new Set([...(await layer.touched()), ...changes.keys()]);
  const readIgnoreFile = (path: string) =>
    ifPresent(() => withoutLinks(paths.has(path) ? layer.tree : collection.root, path, readSmallFile));
  const ignored = new IgnoredPaths(readIgnoreFile, turn, () => originals.indexes.tracked);
  const leftOut = new Map(state.leftOut.map(({ path, reason }) => [path, reason]));
  const kept = new Set(state.kept);
  // What an earlier turn wrote under an ignore rule is up for review once that rule has gone.
  for (const path of kept) {
    const isFolder = statWithoutLinks(layer.tree, path)?.isDirectory();
    if (barredChange(path, rules) || ignored.rootOf(isFolder ? `${path}/any` : path) !== undefined) continue;
    for (const file of isFolder ? listFiles(layer.tree, path) : [path]) paths.add(file);
  }

  function omissionOf(path: string): LeftOut | undefined {
    const barred = barredChange(path, rules);
    if (barred) return barred;
    // An edit that is staged already stays so, whatever is ignored now.
    const ignoredRoot = changes.get(path)?.before ? undefined : ignored.rootOf(path);
    if (ignoredRoot !== undefined) return { path: ignoredRoot, reason: "ignored" };
    return isUnsupported(collection, path) ? { path, reason: "unsupported" } : undefined;
  }

  for (const path of paths) {
    // Even `git status` rewrites the index, which is no news to anyone.
    if (`/${path}`.endsWith("/.git/index")) continue;
    const omission = omissionOf(path);
    if (omission) {
      leftOut.set(omission.path, omission.reason);
      omitted.add(omission.path);
      if (omission.reason !== "git" && omission.reason !== "ignored") continue;
      kept.add(omission.path);
      changes.delete(path);
      continue;
    }
    const base = changes.get(path) ?? (await originals.of(path, blobs));
    const written = statWithoutLinks(layer.tree, path);
    const after = withoutSetId(captureWritten(collection, path), base.before);
    changes.set(path, { ...base, path, after });
    if (written?.isFile() && (written.mode & 0o7777) !== after?.mode) hasOddModes = true;
    for (const covering of [...ancestorsOf(path), path]) {
      if (kept.delete(covering) || covering === path) leftOut.delete(covering);
    }
  }
  keepMovedToBarred(collection, state.changes, changes, leftOut, omitted);
  const joined = (list: "governing" | "reveal") => [
    ...new Map([...state.runRules[list], ...turn.patterns[list]].map((rule) => [rule.value, rule])).values(),
  ];
  const staged = tidyChanges(changes.values());
  const next: StageState = {
    ...state,
    turn: turn.id,
    changes: staged,
    turns: withTurn(state, staged),
    leftOut: [...leftOut].map(([path, reason]): LeftOut => ({ path, reason })),
    kept: [...kept].filter((path) => isKeepable(layer.tree, path)),
    keptFrom: { layer: turn.layer, head: turn.head },
    runRules: { governing: joined("governing"), reveal: joined("reveal") },
  };
  if (next.kept.length > 0) next.keptUnder = turn.patterns;
  if (turn.commit !== undefined) next.workedOn = turn.commit;
  const written = [...changes.keys(), ...state.changes.map(({ path }) => path)];
  return { state: next, isFaithful: !hasOddModes && losesNothing(next, written, omitted), omissionOf };
}

/**
 * A new layer would lack what was left out and not kept. It would also show the host's file where a write came to
 * nothing, whereas this one would go on offering its own, as a change once the host had edited that file.
 */
function losesNothing(state: StageState, written: readonly string[], omitted: ReadonlySet<string>): boolean {
  const restored = new Set([...state.kept, ...state.changes.map(({ path }) => path)]);
  const kept = new Set(state.kept);
  return [...omitted].every((path) => kept.has(path)) && written.every((path) => restored.has(path));
}

/** Half of a rename, whose other half can never be applied, would only lose the file. */
function keepMovedToBarred(
  collection: Collection,
  earlier: readonly Change[],
  changes: Map<string, Change>,
  leftOut: Map<string, LeftOut["reason"]>,
  omitted: ReadonlySet<string>,
) {
  const atStart = byPath(earlier);
  const takeBack = (path: string) => {
    const earlierChange = atStart.get(path);
    if (earlierChange) changes.set(path, earlierChange);
    else changes.delete(path);
  };
  const removed = [...changes.values()].flatMap(({ path, before, after }) => {
    const entry = atStart.has(path) ? atStart.get(path)?.after : before;
    return after === null && entry?.size ? [{ path, entry }] : [];
  });
  for (const [path, reason] of removed.length > 0 ? [...leftOut] : []) {
    if (reason !== "denied" && reason !== "read_only") continue;
    const size = statWithoutLinks(collection.layer.tree, path)?.size;
    const alike = removed.filter(({ entry }) => entry.size === size);
    const blob = alike.length > 0 ? captureWritten(collection, path)?.blob : undefined;
    for (const source of alike.filter(({ entry }) => entry.blob === blob)) takeBack(source.path);
  }
  // What lies at too long a path cannot be looked at, so any file that was removed may have gone there.
  if (![...omitted].some((path) => isTooLong(path) && leftOut.get(path) === "unsupported")) return;
  for (const { path } of removed) {
    takeBack(path);
    leftOut.set(path, "unsupported");
  }
}

/** Nothing that an agent wrote may run with its owner's rights. */
function withoutSetId(after: Entry | null, before: Entry | null): Entry | null {
  return after && !sameEntry(before, after) ? { ...after, mode: after.mode & 0o777 } : after;
}

function isKeepable(tree: string, path: string): boolean {
  const stats = statWithoutLinks(tree, path);
  return stats !== undefined && (stats.isDirectory() || stats.isFile() || stats.isSymbolicLink());
}

function isUnsupported({ root, layer }: Collection, path: string): boolean {
  if (isUnnameable(path)) return true;
  const original = statWithoutLinks(root, path);
  if (original?.isFile() && !isReadable(join(root, path))) return true;
  return [statWithoutLinks(layer.tree, path), original].some(
    (stats) =>
      stats !== undefined && (stats.isFIFO() || stats.isSocket() || stats.size > LIMITS.stagedFileBytes),
  );
}

/** The agent may have left a file that even its owner cannot read. It is staged as readable. */
function captureWritten({ layer, blobs, isLive }: Collection, path: string): Entry | null {
  if (isLive) return ifReachable(() => blobs.capture(layer.tree, path)) ?? null;
  const stats = statWithoutLinks(layer.tree, path);
  if (stats?.isFile() && (stats.mode & 0o400) === 0) chmodSync(join(layer.tree, path), stats.mode | 0o400);
  return blobs.capture(layer.tree, path);
}
