import { posix } from "node:path";
import { parse } from "smol-toml";
import * as z from "zod";
import { MACRO } from "../../facts/facts.ts";
import { addTo } from "../../lists-by-key.ts";
import { folderOf, foldersAbove, joined, nearestTo } from "../folders.ts";
import type { Layout, Located, Module, Modules } from "../language.ts";
import { WHOLE_CRATE } from "./items.ts";

const ROOT_NAMES = ["lib.rs", "main.rs"];
/** Each file directly in one of these is a crate. */
const CRATE_FOLDER = /(^|\/)(tests|examples|benches|bin)$/;
/** The specifier of `mod name;` at the top of a file, with or without `#[path]`. */
const MOD_ITEM = /^(\.\/|self::(?!super$)[^:]+$)/;
const PRIMITIVE = /^([iu](8|16|32|64|128|size)|f32|f64|str|char|bool|String|std|core|alloc)$/;

const named = z.object({ name: z.string().optional(), path: z.string().optional() }).optional();
const table = z.record(z.string(), z.unknown()).optional();
const cargo = z.object({
  package: named,
  lib: named,
  dependencies: table,
  "dev-dependencies": table,
  workspace: z.object({ dependencies: table }).optional(),
});
const renaming = z.object({ package: z.string() });

function readCargo(text: string): z.infer<typeof cargo> | undefined {
  try {
    return cargo.safeParse(parse(text)).data;
  } catch {
    return undefined;
  }
}

/** Finds modules by Cargo's layout of files. */
export function modulesOf({ files, manifests }: Layout): Modules {
  const libraries = new Map<string, string[]>();
  /** The package behind each name, which a manifest may choose. */
  const dependencies = new Map<string, string>();
  const identifier = (name: string) => name.replaceAll("-", "_");
  for (const [path, text] of manifests) {
    const manifest = path.endsWith("Cargo.toml") ? readCargo(text) : undefined;
    const root = joined(folderOf(path), manifest?.lib?.path ?? "src/lib.rs");
    for (const name of [manifest?.package?.name, manifest?.lib?.name]) {
      if (name && files.has(root)) addTo(libraries, identifier(name), root);
    }
    const used = {
      ...manifest?.dependencies,
      ...manifest?.["dev-dependencies"],
      ...manifest?.workspace?.dependencies,
    };
    for (const [name, source] of Object.entries(used)) {
      const real = renaming.safeParse(source).data?.package ?? dependencies.get(identifier(name)) ?? name;
      dependencies.set(identifier(name), identifier(real));
    }
  }
  const libraryRoots = new Set([...libraries.values()].flat());
  const wholeCrates = new Map<string, Module>();

  const isRoot = (path: string) =>
    libraryRoots.has(path) || ROOT_NAMES.includes(posix.basename(path)) || CRATE_FOLDER.test(folderOf(path));
  const firstOf = (paths: string[]) => paths.find((path) => files.has(path));
  const fileFor = (folder: string) => firstOf([`${folder}.rs`, joined(folder, "mod.rs")]);

  /** The folder that holds the files of a module's children. */
  function folderOfChildren(path: string): string {
    return isRoot(path) || path.endsWith("/mod.rs") ? folderOf(path) : path.slice(0, -".rs".length);
  }

  /** The file with the `mod` item of each module. Of several, a library is the one that others see. */
  const declarers = new Map<string, string>();
  for (const [path, { imports }] of files) {
    for (const specifier of imports.filter((each) => MOD_ITEM.test(each))) {
      const child = follow(specifier, path);
      if (child && (!declarers.has(child) || libraryRoots.has(path))) declarers.set(child, path);
    }
  }

  /** A macro may hold the `mod` item, and then the layout must tell. */
  function parentOf(path: string): string | undefined {
    if (declarers.has(path)) return declarers.get(path);
    const folder = path.endsWith("/mod.rs") ? folderOf(folderOf(path)) : folderOf(path);
    const library = [...libraryRoots].filter((root) => folderOf(root) === folder);
    const parent =
      fileFor(folder) ?? firstOf([...library, ...ROOT_NAMES.map((name) => joined(folder, name))]);
    return parent === path ? undefined : parent;
  }

  function rootOf(path: string, below: readonly string[] = []): string {
    const parent = below.includes(path) ? undefined : parentOf(path);
    const isPartOfTests = CRATE_FOLDER.test(folderOf(path)) && parent !== undefined;
    if (isRoot(path) && !isPartOfTests) return path;
    if (parent) return rootOf(parent, [...below, path]);
    return firstOf(foldersAbove(path).flatMap((at) => ROOT_NAMES.map((name) => joined(at, name)))) ?? path;
  }

  /** With its package's library, since tests use the macros of that. */
  function wholeCrateOf(from: string): Module {
    const folder = foldersAbove(from).find((at) => manifests.has(joined(at, "Cargo.toml"))) ?? "";
    let module = wholeCrates.get(folder);
    if (!module) {
      const inside = [...files.keys()].filter((path) => folder === "" || path.startsWith(`${folder}/`));
      module = { name: folder, files: inside, isPackage: true, spaces: MACRO };
      wholeCrates.set(folder, module);
    }
    return module;
  }

  function follow(specifier: string, from: string): string | undefined {
    if (specifier === "crate") return rootOf(from);
    if (specifier.startsWith("./")) return firstOf([joined(folderOf(from), specifier)]);
    const steps = specifier.split("::").slice(1);
    if (steps[0] !== "super")
      return steps.length === 0 ? from : fileFor(joined(folderOfChildren(from), ...steps));
    return steps.reduce<string | undefined>((path) => path && parentOf(path), from);
  }

  const moduleOf = (path: string | undefined): Located => (path ? { name: path, files: [path] } : undefined);

  return {
    find: (specifier, from) =>
      specifier === WHOLE_CRATE ? wholeCrateOf(from) : moduleOf(follow(specifier, from)),
    global(name, from) {
      if (PRIMITIVE.test(name)) return "outside";
      const roots = libraries.get(name) ?? libraries.get(dependencies.get(name) ?? "");
      if (roots) return moduleOf(nearestTo(from, roots));
      // Before the 2018 edition, a `use` starts at the crate's root.
      const top = moduleOf(fileFor(joined(folderOfChildren(rootOf(from)), name)));
      return dependencies.has(name) ? "outside" : top;
    },
  };
}
