import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { plainName } from "../../base/config/fields.ts";
import { ifReachable, PaddockError } from "../../base/errors.ts";
import { type Host, userPath } from "../../base/host.ts";
import { expandHome, isWithin, resolveLinks } from "../../base/paths.ts";
import { findProject, isWorkable, projectAt } from "../../workspace/project.ts";
import type { Settings } from "../service/settings.ts";

/** Adds the folders of `--workspace NAME=PATH` to those of the settings. */
export function withListedFolders(host: Host, settings: Settings, flags: readonly string[]): Settings {
  const added = flags.map((flag) => {
    const [, name, path] = /^([^=]*)=(.+)$/s.exec(flag) ?? [];
    if (path && plainName.safeParse(name).success) return [name, { path: userPath(host, path) }];
    throw new PaddockError("usage", `--workspace ${flag} is not NAME=PATH.`, "Give one such as app=.");
  });
  return { ...settings, workspaces: { ...settings.workspaces, ...Object.fromEntries(added) } };
}

/** At start-up, so that the operator hears of a mistake, and not a client. */
export function checkListedFolders(host: Host, { workspaces }: Settings): void {
  for (const [name, { path }] of Object.entries(workspaces)) {
    const [fault, remedy] = faultOfFolder(host, expandHome(path, host.userHome)) ?? [];
    if (remedy) throw new PaddockError("usage", `The workspace ${name} is ${path}, which ${fault}.`, remedy);
  }
}

/** Why a folder of the host cannot be served, if it cannot. */
export function faultOfFolder(host: Host, path: string): [fault: string, remedy: string] | undefined {
  if (!isAbsolute(path)) return ["is relative", "Give a path that starts with / or ~/."];
  const root = resolveLinks(path);
  if (!ifReachable(() => statSync(root))?.isDirectory()) {
    return ["is not a folder", "Make it, or take it off the list."];
  }
  const narrower = "List a project's own folder.";
  if (!isWorkable(host, projectAt(host, root))) return ["would show a sandbox everything in it", narrower];
  if (isWithin(root, host.home)) return ["holds Paddock's home", narrower];
  if (isWithin(host.home, root)) return ["lies in Paddock's home", narrower];
  // Taking the repository would show more than was listed. Taking the folder would drop the repository's policy.
  const repository = findProject({ ...host, cwd: root }).root;
  if (repository === root) return undefined;
  return ["is only a part of a repository", `List ${repository}, and hide the rest with files.deny.`];
}
