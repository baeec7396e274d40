import { chmodSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { ancestorsOf } from "../../base/paths.ts";
import { unlockFolders } from "../../base/state-files.ts";
import type { LeftOut } from "../../events/schema.ts";
import { FileRules } from "../../policy/file-rules.ts";
import { readSmallFile } from "../git/repository.ts";
import { statWithoutLinks, withoutLinks } from "../no-follow.ts";
import { hasLossyName } from "../walk.ts";
import { barredChange } from "./barred.ts";
import type { Blobs } from "./blobs.ts";
import { IgnoredPaths } from "./ignored.ts";
import type { Layer } from "./layer.ts";
import type { Originals } from "./originals.ts";
import { type Entry, type StageState, type TurnRecord, tidyChanges } from "./state.ts";

export interface Collection {
  root: string;
  turn: TurnRecord;
  layer: Layer;
  originals: Originals;
  blobs: Blobs;
}

/** The stage after a turn: every write in the layer is either a change to review, or is left out for a reason. */
export async function collect(collection: Collection, state: StageState): Promise<StageState> {
  const { turn, layer, originals, blobs } = collection;
  unlockFolders(layer.tree);
  const rules = new FileRules(turn.patterns);
  const changes = new Map(state.changes.map((change) => [change.path, change]));
  const paths = new Set([...(await layer.touched()), ...changes.keys()]);
  const readIgnoreFile = (path: string) =>
    ifPresent(() => withoutLinks(paths.has(path) ? layer.tree : collection.root, path, readSmallFile));
  const ignored = new IgnoredPaths(readIgnoreFile, turn.ignores, () => originals.tracked);
  const leftOut = new Map(state.leftOut.map(({ path, reason }) => [path, reason]));
  const kept = new Set(state.kept);

  function omissionOf(path: string): LeftOut | undefined {
    const barred = barredChange(path, rules);
    if (barred) return barred;
    const ignoredRoot = ignored.rootOf(path);
    if (ignoredRoot !== undefined) return { path: ignoredRoot, reason: "ignored" };
    return isUnsupported(collection, path) ? { path, reason: "unsupported" } : undefined;
  }

  for (const path of paths) {
    // Even `git status` rewrites the index, which is no news to anyone.
    if (`/${path}`.endsWith("/.git/index")) continue;
    const omission = omissionOf(path);
    if (omission) {
      leftOut.set(omission.path, omission.reason);
      if (omission.reason !== "git" && omission.reason !== "ignored") continue;
      kept.add(omission.path);
      changes.delete(path);
      continue;
    }
    const base = changes.get(path) ?? (await originals.of(path, blobs));
    changes.set(path, { ...base, path, after: captureWritten(collection, path) });
    for (const covering of [...ancestorsOf(path), path]) {
      if (kept.delete(covering) || covering === path) leftOut.delete(covering);
    }
  }
  const joined = (list: "governing" | "reveal") => [
    ...new Map([...state.runRules[list], ...turn.patterns[list]].map((rule) => [rule.value, rule])).values(),
  ];
  return {
    ...state,
    turn: turn.id,
    changes: tidyChanges(changes.values()),
    leftOut: [...leftOut].map(([path, reason]): LeftOut => ({ path, reason })),
    kept: [...kept].filter((path) => isKeepable(layer.tree, path)),
    runRules: { governing: joined("governing"), reveal: joined("reveal") },
  };
}

function isKeepable(tree: string, path: string): boolean {
  const stats = statWithoutLinks(tree, path);
  return stats !== undefined && (stats.isDirectory() || stats.isFile() || stats.isSymbolicLink());
}

function isUnsupported({ root, layer }: Collection, path: string): boolean {
  if (hasLossyName(path)) return true;
  return [layer.tree, root].some((tree) => {
    const stats = statWithoutLinks(tree, path);
    return stats !== undefined && (stats.isFIFO() || stats.isSocket() || stats.size > LIMITS.stagedFileBytes);
  });
}

/** The agent may have left a file that even its owner cannot read. It is staged as readable. */
function captureWritten({ layer, blobs }: Collection, path: string): Entry | null {
  const stats = statWithoutLinks(layer.tree, path);
  if (stats?.isFile() && (stats.mode & 0o400) === 0) chmodSync(join(layer.tree, path), stats.mode | 0o400);
  return blobs.capture(layer.tree, path);
}
