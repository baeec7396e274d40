import { dirname, join, resolve } from "node:path";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { expandHome, resolveLinks } from "../../base/paths.ts";
import { runProgram } from "../../base/programs.ts";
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

/** Reads git's config as git does. Listing it runs nothing that it names. `root` is the work tree. */
export async function readGitSettings(
  host: Host,
  projectRoot: string,
  repository?: Repository,
  root = projectRoot,
): Promise<GitSettings> {
  const settings: GitSettings = { values: new Map(), controlPaths: [], globalIgnores: "" };
  const fields = (await listConfig(host, findGit(host, projectRoot), root, repository)).split("\0");
  const pathOf = (value: string, base: string) => resolve(base, expandHome(value, host.userHome));
  let ignoreFile = join(host.env.XDG_CONFIG_HOME || join(host.userHome, ".config"), "git/ignore");

  while (fields.length >= 3) {
    const [scope, origin = "", entry = ""] = fields.splice(0, 3);
    const [key = "", ...valueLines] = entry.split("\n");
    const value = valueLines.join("\n");
    const file = resolve(root, origin.replace(/^file:/, ""));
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

async function listConfig(
  host: Host,
  git: string | undefined,
  root: string,
  repository?: Repository,
): Promise<string> {
  if (!git) return "";
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM } = host.env;
  const env = {
    HOME: host.userHome,
    XDG_CONFIG_HOME,
    GIT_CONFIG_GLOBAL,
    GIT_CONFIG_SYSTEM,
    GIT_CONFIG_NOSYSTEM,
  };
  const args = [
    `--git-dir=${repository?.gitFolder ?? "/dev/null"}`,
    "config",
    "--list",
    "-z",
    "--show-scope",
    "--show-origin",
  ];
  try {
    return String(await runProgram(git, args, { cwd: root, env }));
  } catch (error) {
    throw new PaddockError(
      "usage",
      `Git cannot read its config, so its hooks cannot be protected (${errorMessage(error)}).`,
      "Make `git config --list --show-scope` work in this project. It needs git 2.26 or later.",
    );
  }
}
