import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { errorMessage, ifReachable, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { resolveLinks } from "../../base/paths.ts";
import { runProgram } from "../../base/programs.ts";
import type { Repository } from "./repository.ts";

export interface ConfigEntry {
  scope: string;
  file: string;
  /** In lower case. */
  key: string;
  value: string;
}

const REMEMBERED_MAX = 256;
/** File times advance in ticks, so a file this young could change again and look the same. */
const SETTLED_MS = 50;

/** By the state of every file that they could have come from. Starting git is the most of a warm turn's planning. */
const remembered = new Map<string, ConfigEntry[]>();

/** Git's config as git reads it now. Listing it runs nothing that it names. `root` is the work tree. */
export async function listConfig(host: Host, git: string, root: string, repository?: Repository) {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM } = host.env;
  const env = {
    HOME: host.userHome,
    XDG_CONFIG_HOME,
    GIT_CONFIG_GLOBAL,
    GIT_CONFIG_SYSTEM,
    GIT_CONFIG_NOSYSTEM,
  };
  const files = usualFiles(host, git, repository).map((file) => resolve(root, file));
  const stats = [git, ...files].map((file) => ifReachable(() => statSync(file, { throwIfNoEntry: false })));
  const state = JSON.stringify([env, files, stats.map((each) => [each?.ino, each?.ctimeMs, each?.size])]);
  const known = remembered.get(state);
  if (known) return known;

  const isSettled = stats.every((each) => !each || each.ctimeMs < Date.now() - SETTLED_MS);
  const entries = await askGit(git, root, repository, env);
  // What an include brings in can hang on any file, and on the branch.
  const isPlain = entries.every(({ file, key }) => files.includes(file) && !key.startsWith("include"));
  if (remembered.size >= REMEMBERED_MAX) remembered.clear();
  if (isSettled && isPlain) remembered.set(state, entries);
  return entries;
}

export function userGitFolder(host: Host): string {
  return join(host.env.XDG_CONFIG_HOME || join(host.userHome, ".config"), "git");
}

function usualFiles(host: Host, git: string, repository: Repository | undefined): string[] {
  const besideGit = [git, resolveLinks(git)].map((program) => join(program, "../../etc/gitconfig"));
  const files = [
    host.env.GIT_CONFIG_SYSTEM,
    "/etc/gitconfig",
    ...besideGit,
    host.env.GIT_CONFIG_GLOBAL,
    join(userGitFolder(host), "config"),
    join(host.userHome, ".gitconfig"),
    repository && join(repository.commonFolder, "config"),
    repository && join(repository.gitFolder, "config.worktree"),
  ];
  return files.flatMap((file) => file || []);
}

async function askGit(
  git: string,
  root: string,
  repository: Repository | undefined,
  env: Record<string, string | undefined>,
): Promise<ConfigEntry[]> {
  const gitFolder = `--git-dir=${repository?.gitFolder ?? "/dev/null"}`;
  const args = [gitFolder, "config", "--list", "-z", "--show-scope", "--show-origin"];
  const listing = await runProgram(git, args, { cwd: root, env }).catch((error) => {
    throw new PaddockError(
      "usage",
      `Git cannot read its config, so its hooks cannot be protected (${errorMessage(error)}).`,
      "Make `git config --list --show-scope` work in this project. It needs git 2.26 or later.",
    );
  });
  const fields = String(listing).split("\0");
  const entries: ConfigEntry[] = [];
  while (fields.length >= 3) {
    const [scope = "", origin = "", entry = ""] = fields.splice(0, 3);
    const [key = "", ...lines] = entry.split("\n");
    entries.push({ scope, file: resolve(root, origin.replace(/^file:/, "")), key, value: lines.join("\n") });
  }
  return entries;
}
