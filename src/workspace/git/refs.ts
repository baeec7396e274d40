// Refs are read as plain files, so that those which an agent wrote need no git.
import { closeSync, fstatSync, lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ifPresent, ifReachable } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { beneath, isPlainPath } from "../../base/paths.ts";
import { openWithoutLinks, statWithoutLinks } from "../no-follow.ts";
import { isTooLong } from "../walk.ts";
import { type Repository, readSmallFile } from "./repository.ts";

export const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
/** As many as git follows. */
const SYMBOLIC_DEPTH_MAX = 5;

/** Gives the text of a file, by its path in a repository's common folder. */
export type ReadGitFile = (path: string) => string | undefined;

/** Nothing for what is not a regular file of a possible size, or lies behind a link. */
export function readGitFile(root: string, path: string): string | undefined {
  if (!statWithoutLinks(root, path)?.isFile()) return undefined;
  const descriptor = ifReachable(() => openWithoutLinks(root, path));
  if (descriptor === undefined) return undefined;
  const bytesMax = basename(path) === "packed-refs" ? LIMITS.gitRefsBytes : LIMITS.configFileBytes;
  try {
    return fstatSync(descriptor).size <= bytesMax ? readFileSync(descriptor, "utf8") : undefined;
  } finally {
    closeSync(descriptor);
  }
}

export function filesOf({ commonFolder }: Repository): ReadGitFile {
  return (path) => readGitFile(commonFolder, path);
}

/** A linked worktree has a HEAD of its own. */
export function headPathOf({ gitFolder, commonFolder }: Repository): string {
  return join(beneath(commonFolder, gitFolder) ?? "", "HEAD");
}

/** The ref that the text of a symbolic one names. */
export function targetOf(text: string | undefined): string | undefined {
  const name = /^ref: (refs\/.+)/.exec(text ?? "")?.[1]?.trimEnd();
  return name && isPlainPath(name) && !isTooLong(name) ? name : undefined;
}

/** The object that the text of a ref leads to. A branch with no commit yet has none. */
export function resolveRef(read: ReadGitFile, start: string | undefined): string | undefined {
  let text = start;
  for (let depth = 0; depth < SYMBOLIC_DEPTH_MAX; depth++) {
    const name = targetOf(text);
    if (name === undefined) break;
    text = read(name) ?? packedRef(read, name);
  }
  const id = text?.trim() ?? "";
  return OBJECT_ID.test(id) ? id : undefined;
}

function packedRef(read: ReadGitFile, name: string): string | undefined {
  const packed = read("packed-refs") ?? "";
  const end = packed.indexOf(` ${name}\n`);
  return end === -1 ? undefined : packed.slice(packed.lastIndexOf("\n", end) + 1, end);
}

export function headCommitOf(repository: Repository): string | undefined {
  const read = filesOf(repository);
  return resolveRef(read, read(headPathOf(repository)));
}

/** A text that changes whenever the user commits or checks out. */
export function headStampOf({ gitFolder, commonFolder }: Repository): string {
  const head = readSmallFile(join(gitFolder, "HEAD")) ?? "";
  const branch = targetOf(head);
  const reflogSize = ifPresent(() => lstatSync(join(gitFolder, "logs/HEAD")))?.size;
  return [head, branch && readSmallFile(join(commonFolder, branch))?.slice(0, 64), reflogSize].join(" ");
}
