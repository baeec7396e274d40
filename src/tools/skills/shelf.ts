// Skills are read on the host, where no sandbox stands between a link and what it leads to.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { badFile } from "../../base/config/source-text.ts";
import { errorCode } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { beneath, resolveLinks } from "../../base/paths.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { isManaged } from "../../policy/load.ts";
import { statWithoutLinks, withoutLinks } from "../../workspace/no-follow.ts";

/** A folder that is reached from `root` through no link. */
export interface Place {
  root: string;
  path: string;
  /** What messages call it. Those of a server must not name the host's folders. */
  label: string;
  /** Of a path inside it. */
  isDenied(path: string): boolean;
}

/** A folder of skills. Both methods throw what is wrong with it. */
export interface Shelf {
  label: string;
  names(): string[];
  placeOf(name: string): Place;
}

/** A project's links may lead only to its own files, and those of a server's workspace nowhere. */
export function projectShelf(host: Host, root: string, folder: string, rules: FileRules): Shelf {
  const follow = (path: string) => {
    if (isManaged({ home: host.home, projectRoot: root })) {
      if (!statWithoutLinks(root, path)?.isSymbolicLink()) return path;
      throw badFile(path, "a link, which could lead out of the workspace.");
    }
    const inside = beneath(root, resolveLinks(join(root, path)));
    if (inside === undefined) throw badFile(path, "a link that leads out of the project.");
    return inside;
  };
  const isDenied = (path: string) => rules.denies(path);
  return {
    label: folder,
    names: () => (isDenied(folder) ? [] : namesIn(root, follow(folder), folder)),
    placeOf(name) {
      const label = `${folder}/${name}`;
      const path = follow(label);
      return { root, path, label, isDenied: (file) => [label, path].some((at) => isDenied(`${at}/${file}`)) };
    },
  };
}

/** The folder, and each skill's own, may be a link to anywhere. `rulesOf` gives the policy's for a real folder. */
export function userShelf(folder: string, label: string, rulesOf: (folder: string) => FileRules): Shelf {
  return {
    label,
    names: () => (existsSync(folder) ? namesIn(resolveLinks(folder), ".", label) : []),
    placeOf(name) {
      const root = resolveLinks(join(folder, name));
      const rules = rulesOf(root);
      const isDenied = (file: string) => rules.denies(file);
      return { root, path: ".", label: `${label}/${name}`, isDenied };
    },
  };
}

function namesIn(root: string, path: string, label: string): string[] {
  return labelled(label, () => {
    if (!statWithoutLinks(root, path)) return [];
    return entriesOf(root, path)
      .filter((entry) => !entry.name.startsWith(".") && (entry.isDirectory() || entry.isSymbolicLink()))
      .map(({ name }) => name);
  });
}

export function entriesOf(root: string, path: string) {
  const entries = withoutLinks(root, `${path}/.`, (safePath) =>
    readdirSync(safePath, { withFileTypes: true }),
  );
  return entries.sort((one, other) => (one.name < other.name ? -1 : 1));
}

/** The system's own message would give the host's path. */
export function labelled<T>(label: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const code = errorCode(error);
    throw code ? badFile(label, `cannot be read (${code}).`) : error;
  }
}
