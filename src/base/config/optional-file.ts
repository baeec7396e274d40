import { existsSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent, PaddockError } from "../errors.ts";
import { badFile, unreadable } from "./source-text.ts";

const EXTENSIONS = [".yaml", ".yml", ".json"];

/** The config file with this stem, if any. A broken link counts: skipping it would silently drop its rules. */
export function findConfigFile(stem: string): string | undefined {
  const found = EXTENSIONS.map((extension) => stem + extension).filter(entryAt);
  if (found.length > 1) {
    throw new PaddockError("usage", `Both ${found.join(" and ")} exist.`, "Keep only one.");
  }
  if (found.length === 0) requireNoBrokenLink(dirname(stem));
  return found[0];
}

/** Whether a config file with this stem, or its folder, is a link. No link is followed to find out. */
export function hasConfigLink(stem: string): boolean {
  const paths = [dirname(stem), ...EXTENSIONS.map((extension) => stem + extension)];
  return paths.some((path) => entryAt(path)?.isSymbolicLink());
}

function entryAt(path: string): Stats | undefined {
  try {
    return ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** A folder that is behind a broken link only seems to be absent. */
function requireNoBrokenLink(folder: string): void {
  const entry = entryAt(folder);
  if (!entry) requireNoBrokenLink(dirname(folder));
  else if (entry.isSymbolicLink() && !existsSync(folder)) {
    throw badFile(
      folder,
      "a broken link, so the files in it cannot be read.",
      "Mend the link, or remove it.",
    );
  }
}

/** The name of a config file without its extension, if it has one of theirs. */
export function configStem(name: string): string | undefined {
  const extension = EXTENSIONS.find((candidate) => name.endsWith(candidate));
  return extension && name.slice(0, -extension.length);
}

/** Whether a user gave a file's path, rather than a name to look up. */
export function isConfigPath(nameOrPath: string): boolean {
  return nameOrPath.includes("/") || configStem(nameOrPath) !== undefined;
}

/** The stems of the config files in a folder. */
export function configNames(folder: string): string[] {
  requireNoBrokenLink(folder);
  try {
    const names = (ifPresent(() => readdirSync(folder)) ?? []).flatMap((name) => configStem(name) || []);
    // Editors keep their locks and backups under hidden names.
    return [...new Set(names)].filter((name) => !name.startsWith(".")).sort();
  } catch (error) {
    throw unreadable(folder, error);
  }
}

export function configFiles(folder: string): string[] {
  return configNames(folder).flatMap((name) => findConfigFile(join(folder, name)) ?? []);
}
