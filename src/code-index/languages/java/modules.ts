import { addTo } from "../../lists-by-key.ts";
import type { Layout, Located, Modules } from "../language.ts";
import { ROOT } from "./declarations.ts";

/** A package is the files that say they are in it, wherever they lie. */
export function modulesOf({ files }: Layout): Modules {
  const packages = new Map<string, string[]>();
  for (const [path, file] of files) addTo(packages, file.package ?? "", path);
  for (const name of [...packages.keys()]) {
    const parts = name.split(".");
    const outer = parts.map((_, length) => parts.slice(0, length).join("."));
    for (const each of outer) packages.set(each, packages.get(each) ?? []);
  }
  const named = (name: string): Located => {
    const found = name === ROOT ? [] : packages.get(name);
    return found ? { name, files: found, isPackage: true } : "outside";
  };
  return {
    find: named,
    child(parent, name) {
      // A class of the project's own package may be in a file that was not read.
      const mayBeOwn = parent.files.length > 0 && /^[A-Z]/.test(name);
      return mayBeOwn ? undefined : named(parent.name === ROOT ? name : `${parent.name}.${name}`);
    },
    global: named,
  };
}
