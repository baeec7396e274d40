import {
  chmodSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, ifPresent } from "../../base/errors.ts";
import { ancestorsOf } from "../../base/paths.ts";
import { statWithoutLinks, withoutLinks } from "../no-follow.ts";
import type { Blobs } from "../staging/blobs.ts";
import type { Transition } from "../staging/state.ts";

function temporaryPrefix({ id }: Transition): string {
  return `.paddock-${id}-`;
}

/** Carries a transition out. All new content is written aside first, so a full disk stops it before any change. */
export function writeProject(root: string, transition: Transition, blobs: Blobs): void {
  const leaving = new Set(transition.foldersRemoved.map(({ path }) => path));
  const staysAFolder = (folder: string) =>
    !leaving.has(folder) && statWithoutLinks(root, folder)?.isDirectory();
  const moves = transition.steps.flatMap(({ path, to }, index) => {
    if (!to) return [];
    const temporary = join(
      ancestorsOf(path).findLast(staysAFolder) ?? "",
      temporaryPrefix(transition) + index,
    );
    withoutLinks(root, temporary, (file) => {
      blobs.writeOut(to, file);
      keepOwner(file, statWithoutLinks(root, path));
      // A change of owner clears the set-id bits, which an undo must put back.
      if (to.type === "file" && to.mode > 0o777) chmodSync(file, to.mode);
    });
    return [{ temporary, path }];
  });

  for (const { path, to } of transition.steps) if (!to) withoutLinks(root, path, unlinkSync);
  for (const { path } of transition.foldersRemoved.toReversed()) removeIfEmpty(root, path);
  for (const { path, mode } of transition.foldersMade) makeFolder(root, path, mode);
  for (const { temporary, path } of moves) {
    withoutLinks(root, temporary, (source) =>
      withoutLinks(root, path, (target) => renameSync(source, target)),
    );
  }
}

/** Removes what an interrupted `writeProject` wrote aside. */
export function removeTemporaries(root: string, transition: Transition): void {
  const folders = new Set(transition.steps.flatMap(({ path }) => ancestorsOf(path)));
  const realFolders = [...folders].filter((folder) => statWithoutLinks(root, folder)?.isDirectory());
  for (const folder of ["", ...realFolders]) {
    for (const name of readdirSync(join(root, folder))) {
      if (name.startsWith(temporaryPrefix(transition))) withoutLinks(root, join(folder, name), unlinkSync);
    }
  }
}

/** When root applies a change to a user's project, the files stay that user's. */
export function keepOwner(path: string, replaced?: { uid: number; gid: number }): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = replaced ?? statSync(dirname(path));
  lchownSync(path, uid, gid);
}

function removeIfEmpty(root: string, path: string): void {
  try {
    ifPresent(() => withoutLinks(root, path, (folder) => rmdirSync(folder)));
  } catch (error) {
    if (errorCode(error) !== "ENOTEMPTY") throw error;
  }
}

export function makeFolder(root: string, path: string, mode: number | undefined): void {
  withoutLinks(root, path, (folder) => {
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
    mkdirSync(folder);
    keepOwner(folder);
    if (mode !== undefined) chmodSync(folder, mode);
  });
}
