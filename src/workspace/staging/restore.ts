import { lstatSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ancestorsOf, isBeneathAny } from "../../base/paths.ts";
import { privateFolder, removeTree } from "../../base/state-files.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { planTransition } from "../apply/plan.ts";
import { statWithoutLinks } from "../no-follow.ts";
import { isUnnameable, listFiles } from "../walk.ts";
import { barredChange } from "./barred.ts";
import { clearWay, type Layer } from "./layer.ts";
import type { Stage } from "./stage.ts";
import type { Change, TurnRecord } from "./state.ts";
import { throwAway } from "./trash.ts";

/** Puts the stage's changes, and then its kept paths, into a new layer. */
export async function restoreInto(layer: Layer, stage: Stage, rules: FileRules): Promise<void> {
  const { tree } = layer;
  const { root } = stage.project;
  const state = stage.read();
  const changes = state.changes.filter(({ path }) => !barredChange(path, rules));

  // Deletions first, since a file may have given way to a folder of the same name, or the reverse.
  const deletedFiles = changes.filter(({ after }) => after === null).map(({ path }) => path);
  const deleted = new Set([...emptiedFolders(stage, changes), ...deletedFiles]);
  for (const path of deleted) {
    if (isBeneathAny(deleted, path)) continue;
    clearWay(tree, path, root);
    await layer.markDeleted(path);
  }
  for (const { path, after } of changes) if (after) stage.blobs.writeOut(after, clearWay(tree, path, root));

  for (const path of state.kept) {
    if (!statWithoutLinks(stage.keptFolder, path)) continue;
    renameSync(join(stage.keptFolder, path), clearWay(tree, path, root));
    // The rules may be stricter than when these were written, and those of the next turn may not be.
    const files = lstatSync(join(tree, path)).isDirectory() ? listFiles(tree, path) : [path];
    for (const file of files.filter((each) => rules.denies(each))) {
      if (isUnnameable(file)) removeTree(join(tree, file));
      else move(stage, file, tree, stage.heldFolder);
    }
  }
}

/** The project's folders that a turn does not see, since these changes leave nothing in them. */
export function emptiedFolders(stage: Stage, changes: readonly Change[]): string[] {
  const steps = changes.map(({ path, before, after }) => ({ path, from: before, to: after }));
  const holdingKept = new Set(stage.read().kept.flatMap(ancestorsOf));
  const { foldersRemoved } = planTransition(stage.project.root, steps);
  return foldersRemoved.map(({ path }) => path).filter((path) => !holdingKept.has(path));
}

/** Moves the kept paths out of a layer that is about to be removed. */
export function putKeptAway(tree: string, stage: Stage): void {
  const kept = new Set(stage.read().kept);
  for (const path of kept) {
    if (!statWithoutLinks(tree, path) || statWithoutLinks(stage.keptFolder, path)) continue;
    move(stage, path, tree, stage.keptFolder);
  }
  for (const file of listFiles(stage.heldFolder)) {
    if (kept.has(file) || isBeneathAny(kept, file)) move(stage, file, stage.heldFolder, stage.keptFolder);
  }
}

function move({ project }: Stage, path: string, from: string, to: string): void {
  renameSync(join(from, path), clearWay(privateFolder(to), path, project.root));
}

/**
 * Drops the kept paths that no longer fit, and names them. An overlay keeps only what differs and a copy
 * keeps everything, so neither can use the other's. A `.git` from before the user's latest commit would show
 * that commit as an edit, which the agent might well undo.
 */
export function dropStaleKept(stage: Stage, turn: TurnRecord): string[] {
  const state = stage.read();
  const { keptFrom } = state;
  const isStale = (path: string) =>
    keptFrom?.layer !== turn.layer || (path === ".git" && keptFrom.head !== turn.head);
  const stale = state.kept.filter(isStale);
  if (stale.length === 0) return [];
  const leftOut = state.leftOut.filter(({ path }) => !stale.includes(path));
  stage.write({ ...state, kept: state.kept.filter((path) => !isStale(path)), leftOut });
  for (const path of stale) {
    if (statWithoutLinks(stage.keptFolder, path)) throwAway(stage.project, join(stage.keptFolder, path));
  }
  return stale;
}
