import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { resolveLinks } from "../../base/paths.ts";
import { findProgram, pathFolders, SYSTEM_PATH } from "../../base/programs.ts";

export interface Repository {
  /** Holds this checkout's index and HEAD. */
  gitFolder: string;
  /** Holds the objects and the config. It differs in a linked worktree. */
  commonFolder: string;
}

export function findGit(host: Host, projectRoot: string | undefined): string | undefined {
  return findProgram("git", [...pathFolders(host.env), ...SYSTEM_PATH], projectRoot);
}

/** The text of a small regular file, or nothing. A project can put anything at these names. */
export function readSmallFile(path: string): string | undefined {
  const stats = ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() && stats.size <= LIMITS.configFileBytes ? readFileSync(path, "utf8") : undefined;
}

/** The project's repository. A `.git` file is believed only if the folder that it names points back here. */
export function findRepository(root: string): Repository | undefined {
  const dotGit = join(root, ".git");
  if (ifPresent(() => lstatSync(dotGit))?.isDirectory()) return { gitFolder: dotGit, commonFolder: dotGit };
  const named = /^gitdir: (.+)$/m.exec(readSmallFile(dotGit) ?? "")?.[1];
  if (!named) return undefined;
  const gitFolder = resolveLinks(resolve(root, named));
  const leadsTo = (path: string | undefined) => path && resolveLinks(resolve(gitFolder, path.trim()));

  const worktreeOf = /^(.*)\/worktrees\/[^/]+$/.exec(gitFolder)?.[1];
  if (worktreeOf && leadsTo(readSmallFile(join(gitFolder, "gitdir"))) === dotGit) {
    return existsSync(join(worktreeOf, "objects")) ? { gitFolder, commonFolder: worktreeOf } : undefined;
  }
  const submoduleOf = /^\s*worktree = (.+)$/m.exec(readSmallFile(join(gitFolder, "config")) ?? "")?.[1];
  return leadsTo(submoduleOf) === root ? { gitFolder, commonFolder: gitFolder } : undefined;
}
