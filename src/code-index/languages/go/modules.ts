import { addTo } from "../../lists-by-key.ts";
import { folderOf, foldersAbove, joined, nearestTo } from "../folders.ts";
import type { Layout, Located, Module, Modules } from "../language.ts";
import { OWN_PACKAGE } from "./declarations.ts";

/** The packages that share a folder with the one that it is imported for. */
const NOT_IMPORTED = /^(main|ignore|)$|_test$/;

/** A package is a folder, which the `go.mod` above it names. Without one, the end of the import path must do. */
export function modulesOf({ files, manifests }: Layout): Modules {
  const byFolder = new Map<string, Array<Module & { files: string[] }>>();
  for (const [path, { package: name = "" }] of files) {
    const known = packageIn(folderOf(path), (each) => each === name);
    if (known) known.files.push(path);
    else addTo(byFolder, folderOf(path), { name, files: [path], isPackage: true });
  }
  const modules = new Map<string, string[]>();
  for (const [path, text] of manifests) {
    const name = path.endsWith("go.mod") ? /^\s*module\s+"?([^\s"]+)/m.exec(text)?.[1] : undefined;
    if (name) addTo(modules, name, path);
  }
  const packageOf = (path: string) => files.get(path)?.package ?? "";

  function packageIn(folder: string, fits: (name: string) => boolean) {
    return byFolder.get(folder)?.find(({ name }) => fits(name));
  }

  function folderFor(specifier: string, from: string): string | undefined {
    for (const prefix of foldersAbove(`${specifier}/`)) {
      // Examples and services that lie side by side often have one name.
      const manifest = nearestTo(from, modules.get(prefix) ?? []);
      if (manifest) return joined(folderOf(manifest), specifier.slice(prefix.length + 1));
    }
    if (modules.size > 0 || !specifier.includes("/")) return joined("vendor", specifier);
    const parts = specifier.split("/");
    return parts.map((_, index) => parts.slice(index).join("/")).find((folder) => byFolder.has(folder));
  }

  function find(specifier: string, from: string): Located {
    if (specifier === OWN_PACKAGE) return packageIn(folderOf(from), (name) => name === packageOf(from));
    const folder = folderFor(specifier, from);
    const found = folder === undefined ? undefined : packageIn(folder, (name) => !NOT_IMPORTED.test(name));
    return found ?? (modules.size > 0 || !specifier.includes(".") ? "outside" : undefined);
  }

  return {
    find,
    global(name, from) {
      const imported = files.get(from)?.imports.filter((specifier) => specifier !== OWN_PACKAGE) ?? [];
      return imported
        .map((each) => find(each, from))
        .find((each) => typeof each === "object" && each.name === name);
    },
  };
}
