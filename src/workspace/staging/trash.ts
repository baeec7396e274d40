import { spawn } from "node:child_process";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { systemProgram } from "../../base/programs.ts";
import { privateFolder } from "../../base/state-files.ts";
import type { Project } from "../project.ts";

/** From this size, making or deleting a tree takes long enough to notice. */
export const MANY_FILES = 2000;

/** Deletes a tree without making the user wait. Whatever an earlier deletion left behind goes with it. */
export function removeInBackground(project: Project, tree: string): void {
  const trash = privateFolder(join(project.stateFolder, "trash"));
  ifPresent(() => renameSync(tree, join(trash, newId())));
  spawn(systemProgram("find"), [trash, "-mindepth", "1", "-delete"], {
    env: {},
    stdio: "ignore",
    detached: true,
  })
    .on("error", () => {})
    .unref();
}
