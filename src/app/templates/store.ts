import { existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { plainName } from "../../base/config/fields.ts";
import { ifReachable } from "../../base/errors.ts";
import { resolveLinks } from "../../base/paths.ts";
import { readPins, type TrustPlace } from "../../policy/trust.ts";
import { PinnedFolder } from "../pinned/folder.ts";

/** In the home. All that it holds can be made again. */
export const TEMPLATE_CACHE = "template-cache";

export function userShelf(home: string): string {
  return join(home, "templates");
}

export function projectShelf(projectRoot: string): string {
  return join(projectRoot, ".paddock/templates");
}

export function namesOn(shelf: string): string[] {
  const isTemplate = (name: string) =>
    plainName.safeParse(name).success && ifReachable(() => statSync(join(shelf, name)))?.isDirectory();
  return (ifReachable(() => readdirSync(shelf)) ?? []).filter(isTemplate).sort();
}

/** Those that are there, and those that were trusted and are gone. None of their files is read. */
export function projectTemplates(place: TrustPlace): PinnedFolder[] {
  // In the user's home folder, `.paddock` is Paddock's own.
  if (resolveLinks(join(place.projectRoot, ".paddock")) === place.home) return [];
  const shelf = projectShelf(place.projectRoot);
  const pinned = readPins(place).flatMap(({ file }) => (dirname(file) === shelf ? [basename(file)] : []));
  const names = [...new Set([...namesOn(shelf), ...pinned])];
  return names.map((name) => new PinnedFolder(place, join(shelf, name)));
}

/** Puts a finished folder in its place, and what was there at `aside`. All three are on one file system. */
export function swapIn(draft: string, target: string, aside: string): void {
  const replaces = existsSync(target);
  if (replaces) renameSync(target, aside);
  try {
    renameSync(draft, target);
  } catch (error) {
    if (replaces) renameSync(aside, target);
    throw error;
  }
}
