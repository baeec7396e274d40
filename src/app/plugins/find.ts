import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pluginName } from "../../agents/plugins.ts";
import { ifReachable, PaddockError } from "../../base/errors.ts";
import { resolveLinks } from "../../base/paths.ts";
import { HOW_TO_TRUST } from "../../base/trust-remedy.ts";
import { suggest } from "../../base/wording.ts";
import { readPins, type TrustPlace, trustPlace } from "../../policy/trust.ts";
import { PinnedFolder } from "../pinned/folder.ts";

export type Scope = "project" | "user";

export interface FoundPlugin {
  name: string;
  scope: Scope;
  folder: PinnedFolder;
}

function shelfOf({ home, projectRoot }: TrustPlace, scope: Scope): string {
  return scope === "user" ? join(home, "plugins") : join(projectRoot, ".paddock/plugins");
}

/** Those that are there, and those that were trusted and are gone. None of their files is read. */
export function pluginsOf(project: TrustPlace, scope: Scope): FoundPlugin[] {
  const { home, projectRoot } = project;
  // In the user's home folder, `.paddock` is Paddock's own.
  if (scope === "project" && (projectRoot === home || resolveLinks(join(projectRoot, ".paddock")) === home))
    return [];
  const place = scope === "user" ? trustPlace({ home }, home) : project;
  const shelf = shelfOf(project, scope);
  const isPlugin = (name: string) =>
    pluginName.safeParse(name).success && ifReachable(() => statSync(join(shelf, name)))?.isDirectory();
  const present = (ifReachable(() => readdirSync(shelf)) ?? []).filter(isPlugin);
  const pinned = readPins(place).flatMap(({ file }) => (dirname(file) === shelf ? [basename(file)] : []));
  return [...new Set([...present, ...pinned])].sort().map((name) => {
    const command = `paddock plugins trust ${name}${scope === "user" ? " --user" : ""}`;
    const remedy = `Review it with \`${command}\`${scope === "user" ? "" : `, or ${HOW_TO_TRUST}`}.`;
    return { name, scope, folder: new PinnedFolder(place, join(shelf, name), remedy) };
  });
}

/** The first of that name. One that is there comes before one that is gone. */
export function findPlugin(project: TrustPlace, scopes: readonly Scope[], name: string): FoundPlugin {
  const all = scopes.flatMap((scope) => pluginsOf(project, scope));
  const named = all.filter((plugin) => plugin.name === name);
  const found = named.find(({ folder }) => existsSync(folder.path)) ?? named[0];
  if (found) return found;
  const shelves = scopes.map((scope) => shelfOf(project, scope));
  throw new PaddockError(
    "usage",
    `There is no plugin named "${name}" in ${shelves.join(" or ")}.`,
    suggest(name, [...new Set(all.map((plugin) => plugin.name))]),
  );
}
