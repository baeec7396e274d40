import { closeSync, constants, lstatSync, openSync, type Stats } from "node:fs";
import { errorCode, ifReachable } from "../base/errors.ts";
import { ancestorsOf, resolveLinks } from "../base/paths.ts";
import { ON_MACOS } from "../base/platform.ts";

/** Linux's O_PATH, which Node does not name. It needs no read permission on the folder. */
const O_PATH = 0o10000000;
const FOLDER_FLAGS = O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW;
/** The flag of macOS that refuses a link in any part of a path. It cannot be given with O_NOFOLLOW. */
const O_NOFOLLOW_ANY = 0x20000000;

/** For opening a name that `withoutLinks` lends. A named pipe does not hold it up. */
export const READ_WITHOUT_LINKS =
  constants.O_RDONLY | constants.O_NONBLOCK | (ON_MACOS ? O_NOFOLLOW_ANY : constants.O_NOFOLLOW);

/**
 * Calls `use` with a name for `root/path` that passes through no link. Each folder is opened from the one
 * before, so a link that is swapped in meanwhile changes nothing. A link on the way throws ENOTDIR.
 */
export function withoutLinks<T>(root: string, path: string, use: (safePath: string) => T): T {
  if (ON_MACOS) return use(checkedPath(resolveLinks(root), path));
  const folders = path.split("/");
  const name = folders.pop();
  let descriptor = openSync(root, O_PATH | constants.O_DIRECTORY);
  try {
    for (const folder of folders) {
      const next = openSync(`/proc/self/fd/${descriptor}/${folder}`, FOLDER_FLAGS);
      closeSync(descriptor);
      descriptor = next;
    }
    return use(`/proc/self/fd/${descriptor}/${name}`);
  } catch (error) {
    if (errorCode(error) && error instanceof Error) {
      error.message = error.message.replace(/ '\/proc\/self\/fd\/.*'$/s, ` '${root}/${path}'`);
    }
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** Gives a descriptor for reading, which the caller closes. */
export function openWithoutLinks(root: string, path: string): number {
  return withoutLinks(root, path, (safePath) => openSync(safePath, READ_WITHOUT_LINKS));
}

/** Node cannot name an open folder on macOS. Only `READ_WITHOUT_LINKS` holds against a link swapped in after this. */
function checkedPath(root: string, path: string): string {
  for (const folder of ancestorsOf(path)) {
    if (lstatSync(`${root}/${folder}`).isDirectory()) continue;
    throw Object.assign(new Error(`ENOTDIR: not a directory, open '${root}/${path}'`), { code: "ENOTDIR" });
  }
  return `${root}/${path}`;
}

/** What is at a path, if it can be reached through real folders alone. */
export function statWithoutLinks(root: string, path: string): Stats | undefined {
  return ifReachable(() =>
    withoutLinks(root, path, (safePath) => lstatSync(safePath, { throwIfNoEntry: false })),
  );
}
