import { lstatSync } from "node:fs";
import { ifPresent, PaddockError } from "../errors.ts";

const EXTENSIONS = [".yaml", ".yml", ".json"];

/** The config file with this stem, if any. A broken link counts: skipping it would silently drop its rules. */
export function findConfigFile(stem: string): string | undefined {
  const found = EXTENSIONS.map((extension) => stem + extension).filter((file) =>
    ifPresent(() => lstatSync(file, { throwIfNoEntry: false })),
  );
  if (found.length > 1) {
    throw new PaddockError("usage", `Both ${found.join(" and ")} exist.`, "Keep only one.");
  }
  return found[0];
}

/** The name of a config file without its extension, if it has one of theirs. */
export function configStem(name: string): string | undefined {
  const extension = EXTENSIONS.find((candidate) => name.endsWith(candidate));
  return extension && name.slice(0, -extension.length);
}
