import { isPlainPath } from "../../base/paths.ts";
import type { Entry } from "../staging/state.ts";
import { formatOf, type ReadObject, Unreadable } from "./objects.ts";

export const MODES = {
  folder: "40000",
  file: "100644",
  executable: "100755",
  link: "120000",
  submodule: "160000",
} as const;

export interface TreeEntry {
  mode: string;
  id: string;
}

/** By name, with a character for each byte, since a name need not be UTF-8. */
export type Tree = ReadonlyMap<string, TreeEntry>;

export function treeName(name: string): string {
  return Buffer.from(name).toString("latin1");
}

export function pathName(name: string): string {
  return Buffer.from(name, "latin1").toString();
}

export function modeOf({ type, mode }: Entry): string {
  if (type === "link") return MODES.link;
  return mode & 0o100 ? MODES.executable : MODES.file;
}

export function isBlob(entry: TreeEntry): boolean {
  return entry.mode !== MODES.folder && entry.mode !== MODES.submodule;
}

export function sameTreeEntry(a: TreeEntry | undefined, b: TreeEntry | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

function parseTree(id: string, content: Buffer): Tree {
  const idBytes = formatOf(id) === "sha256" ? 32 : 20;
  const tree = new Map<string, TreeEntry>();
  for (let start = 0; start < content.length; ) {
    const idStart = content.indexOf(0, start) + 1;
    const [, written = "", name = ""] =
      /^0*([0-7]{5,6}) ([^/]+)$/.exec(content.toString("latin1", start, Math.max(start, idStart - 1))) ?? [];
    const mode = knownMode(written);
    start = idStart + idBytes;
    if (!mode || [".", ".."].includes(name) || start > content.length || tree.has(name)) {
      throw new Unreadable(`the tree ${id} is malformed`);
    }
    tree.set(name, { mode, id: content.toString("hex", idStart, start) });
  }
  return tree;
}

/** Early versions of git kept all of a file's permissions. */
function knownMode(written: string): string | undefined {
  if (/^100[0-7]{3}$/.test(written))
    return Number.parseInt(written, 8) & 0o100 ? MODES.executable : MODES.file;
  return Object.values(MODES).find((mode) => mode === written);
}

export function serialiseTree(tree: Tree): Buffer {
  const keyOf = ([name, { mode }]: [string, TreeEntry]) => (mode === MODES.folder ? `${name}/` : name);
  const sorted = [...tree].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  return Buffer.concat(
    sorted.flatMap(([name, { mode, id }]) => [
      Buffer.from(`${mode} ${name}\0`, "latin1"),
      Buffer.from(id, "hex"),
    ]),
  );
}

/** Reads each tree once. With no id, a tree is empty. */
export class Trees {
  readonly #known = new Map<string, Tree>();

  constructor(private readonly readObject: ReadObject) {}

  async read(id: string | undefined): Promise<Tree> {
    if (id === undefined) return new Map();
    const tree = this.#known.get(id) ?? parseTree(id, await this.readObject(id, "tree"));
    this.#known.set(id, tree);
    return tree;
  }

  /** What is at a path, unless that is a folder. */
  async find(root: string | undefined, path: string): Promise<TreeEntry | undefined> {
    if (!isPlainPath(path)) return undefined;
    let entry: TreeEntry | undefined = root === undefined ? undefined : { mode: MODES.folder, id: root };
    for (const name of path.split("/")) {
      entry = entry?.mode === MODES.folder ? (await this.read(entry.id)).get(treeName(name)) : undefined;
    }
    return entry?.mode === MODES.folder ? undefined : entry;
  }
}
