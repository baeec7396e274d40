import { spawn } from "node:child_process";
import { lstatSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, ifReachable } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { emptyingCommand, privateFolder, removeTree } from "../../base/state-files.ts";
import type { Project } from "../project.ts";
import { isUnnameable } from "../walk.ts";

/** From this size, making or deleting a tree takes long enough to notice. */
export const MANY_FILES = 2000;

/** Deletes a tree without making the user wait. Whatever an earlier deletion left behind goes with it. */
export function removeInBackground(project: Project, tree: string): void {
  const trash = privateFolder(join(project.stateFolder, "trash"));
  ifPresent(() => renameSync(tree, join(trash, newId())));
  spawn(...emptyingCommand(trash), { env: {}, stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

/** Is rid of a tree at once. Only a small one is deleted on the spot, since a server has others to answer. */
export function throwAway(project: Project, tree: string): void {
  if (holdsMany(tree)) removeInBackground(project, tree);
  else removeTree(tree);
}

/** Stops counting as soon as it knows. */
function holdsMany(tree: string): boolean {
  if (!ifReachable(() => lstatSync(tree))?.isDirectory()) return false;
  const folders = [""];
  let count = 0;
  for (const folder of folders) {
    for (const entry of ifReachable(() => readdirSync(join(tree, folder), { withFileTypes: true })) ?? []) {
      if (++count >= MANY_FILES) return true;
      const path = join(folder, entry.name);
      if (entry.isDirectory() && !isUnnameable(path)) folders.push(path);
    }
  }
  return false;
}
