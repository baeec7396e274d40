// The two writes to the user's repository. No git runs for them, so no hook does, and no link is followed.
import { chmodSync, constants, copyFileSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printableLine } from "../../base/control-characters.ts";
import { errorCode, errorMessage } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { ancestorsOf, isWithin } from "../../base/paths.ts";
import { Problem } from "../../base/problem.ts";
import { flushToDisk } from "../../base/state-files.ts";
import { keepOwner, makeFolder } from "../apply/write-project.ts";
import { filesOf, headPathOf, resolveRef, targetOf } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { statWithoutLinks, withoutLinks } from "../no-follow.ts";
import { listFiles } from "../walk.ts";
import type { NewObjects } from "./new-objects.ts";
import type { UserRepository } from "./user-repository.ts";

const HEADS = "refs/heads/";
const STILL_STAGED = "The changes are still staged.";

export function branchCommit(repository: Repository, name: string): string | undefined {
  return resolveRef(filesOf(repository), `ref: ${HEADS}${name}`);
}

export function requireFreeName(repository: Repository, name: string): void {
  const read = filesOf(repository);
  const ref = HEADS + name;
  const loose = listFiles(repository.commonFolder, HEADS.slice(0, -1)).filter(
    (path) => !path.endsWith(".lock"),
  );
  const packed = read("packed-refs")?.match(/(?<= )refs\/heads\/.+/g) ?? [];
  // A branch with no commit yet is in no list, but to make it would move HEAD.
  const current = targetOf(read(headPathOf(repository))) ?? [];
  const taken = [loose, packed, current].flat().find((other) => isWithin(other, ref) || isWithin(ref, other));
  if (taken === undefined) return;
  const other = printableLine(taken.slice(HEADS.length));
  const message =
    taken === ref
      ? `The branch ${name} already exists.`
      : `Git cannot have a branch ${name} beside the branch ${other}.`;
  throw new Problem("conflict", message, `${STILL_STAGED} Choose another name.`, { param: "branch" });
}

/** Packs the objects aside, and has git check them as it would a stranger's push. Gives the pack's name. */
export async function checkedPack(user: UserRepository, objects: NewObjects): Promise<string> {
  const file = join(user.folder, "branch.pack");
  await objects.writePack(file);
  const name = await user.git(["index-pack", "--strict", file]).catch((error) => {
    const message = `Git does not accept the changes as a commit (${printableLine(errorMessage(error))}).`;
    throw new Problem("refused", message, `${STILL_STAGED} Leave out the hunks of the file at fault.`);
  });
  return name.trim();
}

export function installPack({ repository, folder }: UserRepository, name: string): void {
  const root = repository.commonFolder;
  makeFolders(root, "objects/pack/any");
  // Git takes no notice of a pack until its index is there.
  for (const extension of ["pack", "idx"]) {
    const temporary = `objects/pack/tmp_${extension}_${newId()}`;
    placeFile(root, temporary, `objects/pack/pack-${name}.${extension}`, (file) => {
      copyFileSync(join(folder, `branch.${extension}`), file, constants.COPYFILE_EXCL);
      chmodSync(file, 0o444);
    });
  }
}

/** By git's own protocol: whoever makes the lock file looks again, and then renames it. */
export function createBranch(repository: Repository, name: string, commit: string): void {
  const root = repository.commonFolder;
  const ref = HEADS + name;
  makeFolders(root, ref);
  try {
    placeFile(
      root,
      `${ref}.lock`,
      ref,
      (file) => writeFileSync(file, `${commit}\n`, { flag: "wx" }),
      () => {
        requireFreeName(repository, name);
        removeEmptyFolders(root, ref);
        // On a disk that ignores case, it may be there under another spelling.
        if (statWithoutLinks(root, ref)) throw Object.assign(new Error(ref), { code: "EEXIST" });
      },
    );
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    const remedy = `${STILL_STAGED} Choose another name, or if no git is running, remove ${ref}.lock in the repository.`;
    throw new Problem("conflict", `The branch ${name} is locked, or exists in another case.`, remedy);
  }
}

function makeFolders(root: string, path: string): void {
  for (const folder of ancestorsOf(path)) {
    if (statWithoutLinks(root, folder)?.isSymbolicLink()) {
      const message = `${printableLine(folder)} in the repository is a link, and no link is followed.`;
      throw new Problem("refused", message, `${STILL_STAGED} Apply them to the files instead.`);
    }
    makeFolder(root, folder, undefined);
  }
}

/** `create` must fail if its file exists, since that is then another's. */
function placeFile(
  root: string,
  temporary: string,
  path: string,
  create: (file: string) => void,
  check = () => {},
) {
  withoutLinks(root, temporary, (source) => {
    try {
      create(source);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") rmSync(source, { force: true });
      throw error;
    }
    try {
      keepOwner(source);
      flushToDisk(source);
      check();
      withoutLinks(root, path, (target) => renameSync(source, target));
    } catch (error) {
      rmSync(source, { force: true });
      throw error;
    }
  });
}

/** Git may leave the folder of a branch that it has deleted. */
function removeEmptyFolders(root: string, path: string): void {
  if (!statWithoutLinks(root, path)?.isDirectory()) return;
  const folders = [path];
  if (listFiles(root, path, (inner) => folders.push(inner)).length > 0) return;
  for (const folder of folders.reverse()) withoutLinks(root, folder, (safePath) => rmdirSync(safePath));
}
