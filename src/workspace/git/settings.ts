import { dirname, join, resolve } from "node:path";
import type { Host } from "../../base/host.ts";
import { expandHome, resolveLinks } from "../../base/paths.ts";
import { listConfig, userGitFolder } from "./config-list.ts";
import { findGit, type Repository, readSmallFile } from "./repository.ts";

export interface GitSettings {
  /** The last value of each key, in lower case. */
  values: Map<string, string>;
  /** Host paths that decide what git runs: hook folders, and files of config. */
  controlPaths: string[];
  /** The user's global ignore patterns. */
  globalIgnores: string;
  /** The certificate authority that the user's own config names. */
  certificateFile?: string;
}

/** Reads git's config as git does. `root` is the work tree. */
export async function readGitSettings(
  host: Host,
  projectRoot: string,
  repository?: Repository,
  root = projectRoot,
): Promise<GitSettings> {
  const settings: GitSettings = { values: new Map(), controlPaths: [], globalIgnores: "" };
  const git = findGit(host, projectRoot);
  const pathOf = (value: string, base: string) => resolve(base, expandHome(value, host.userHome));
  let ignoreFile = join(userGitFolder(host), "ignore");

  for (const { scope, file, key, value } of git ? await listConfig(host, git, root, repository) : []) {
    settings.values.set(key, value);
    if (!settings.controlPaths.includes(file)) settings.controlPaths.push(file);
    if (key === "core.hookspath") settings.controlPaths.push(pathOf(value, root));
    if (/^include(if\..*)?\.path$/.test(key)) settings.controlPaths.push(pathOf(value, dirname(file)));
    // These files are shown inside, so the project's own config may not choose them.
    if (scope !== "global" && scope !== "system") continue;
    if (key === "core.excludesfile") ignoreFile = pathOf(value, root);
    if (key === "http.sslcainfo") settings.certificateFile = pathOf(value, root);
  }
  settings.globalIgnores = readSmallFile(resolveLinks(ignoreFile)) ?? "";
  return settings;
}
