import { join } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { type Mount, readOnly } from "../../sandbox/backend.ts";
import { exists } from "../../sandbox/view/system.ts";
import { coveredBy } from "../scan.ts";
import type { Survey } from "../survey.ts";
import { listFiles } from "../walk.ts";
import { type Repository, readSmallFile } from "./repository.ts";

/** The user's settings that make git behave as they expect, and that can run nothing. */
const CARRIED_KEYS = ["user.name", "user.email", "init.defaultBranch", "core.autocrlf", "core.eol"];
const CONFIG_PLACE = "/etc/gitconfig";
const IGNORE_PLACE = "/etc/gitignore";
const CERTIFICATE_PLACE = "/etc/git-ca.pem";

type Upper = Extract<Mount, { kind: "overlay" }>["upper"];

export const GIT_ENVIRONMENT = { GIT_CONFIG_SYSTEM: CONFIG_PLACE };

function configEntry(key: string, value: string): string {
  const [section, name] = key.split(".");
  return `[${section}]\n\t${name} = "${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;
}

/** Git's settings for a sandbox. `unseen` are masked paths that `git add .` must pass over. */
export function gitSettingMounts({ git }: Survey, unseen: readonly string[]): Mount[] {
  const entries = CARRIED_KEYS.flatMap((key) => {
    const value = git.values.get(key.toLowerCase());
    return value ? [configEntry(key, value)] : [];
  });
  entries.push(configEntry("safe.directory", "*"), configEntry("gc.auto", "0"));
  entries.push(configEntry("core.excludesFile", IGNORE_PLACE));
  const mounts: Mount[] = [];
  if (git.certificateFile && exists(git.certificateFile)) {
    entries.push(configEntry("http.sslCAInfo", CERTIFICATE_PLACE));
    mounts.push(readOnly(CERTIFICATE_PLACE, git.certificateFile));
  }
  const ignores = unseen.map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`);
  return [
    ...mounts,
    { kind: "text", target: CONFIG_PLACE, content: entries.join("") },
    { kind: "text", target: IGNORE_PLACE, content: [git.globalIgnores, ...ignores, ""].join("\n") },
  ];
}

/** Tells the staged index not to look for tracked files that are masked, so git sees no deletion to commit. */
export function skipMaskedCommand({ project, scan }: Survey, tracked: Iterable<string>) {
  const paths = [...tracked].filter(coveredBy(scan.denied.map(({ path }) => path)));
  if (paths.length === 0) return undefined;
  const argv = ["git", "-C", project.root, "update-index", "-z", "--skip-worktree", "--stdin"];
  return { argv, stdin: `${paths.join("\0")}\0` };
}

/** The repository of a linked worktree or a submodule lies outside the project. */
export function liesOutside(root: string, repository: Repository | undefined): repository is Repository {
  return repository !== undefined && !isWithin(root, repository.commonFolder);
}

/** Such a repository is never changed: writes go to `upper`, or without one they fail. */
export function outsideRepositoryMounts({ project, repository }: Survey, upper?: Upper): Mount[] {
  if (!liesOutside(project.root, repository)) return [];
  const target = repository.commonFolder;
  const mount: Mount = upper ? { kind: "overlay", target, layers: [target], upper } : readOnly(target);
  const submoduleConfigs = listFiles(target, "modules").filter((path) => path.endsWith("/config"));
  return [
    mount,
    ...["config", ...submoduleConfigs].flatMap((path) => withoutCredentials(join(target, path))),
  ];
}

/** Covers each git config of the project that holds a token, as a CI checkout's does, with a copy that has none. */
export function credentialMounts({ project, scan }: Survey): Mount[] {
  return [...scan.governing, ...scan.read_only]
    .filter(({ path }) => /(^|\/)\.git\/(.*\/)?config(\.worktree)?$/.test(path))
    .flatMap(({ path }) => withoutCredentials(join(project.root, path)));
}

function withoutCredentials(file: string): Mount[] {
  const original = readSmallFile(file) ?? "";
  const content = original
    .replace(/(https?:\/\/)[^/\s]*@/gi, "$1")
    .replace(/^[ \t]*(extraheader|helper|\w*(password|pass|token|secret))[ \t]*=.*$/gim, "");
  return content === original ? [] : [{ kind: "text", target: file, content }];
}
