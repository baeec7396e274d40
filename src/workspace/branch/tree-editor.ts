import { MODES, sameTreeEntry, serialiseTree, type TreeEntry, type Trees, treeName } from "../git/trees.ts";
import type { NewObjects } from "./new-objects.ts";

/** A file's mode and content. Without `load`, the repository has it already. */
export interface Version extends TreeEntry {
  load?: () => Buffer;
}

/** What each path becomes. One that is removed has no version. */
export type Edits = Map<string, Version | undefined>;

/** A folder that has been opened for editing. */
type Folder = Map<string, TreeEntry | Folder>;

/** Makes trees from a tree. Only the folders on the way to an edit are read, however large the rest is. */
export class TreeEditor {
  private constructor(
    private readonly trees: Trees,
    private readonly objects: NewObjects,
    private readonly root: Folder,
  ) {}

  static async open(trees: Trees, objects: NewObjects, tree: string | undefined): Promise<TreeEditor> {
    return new TreeEditor(trees, objects, new Map(await trees.read(tree)));
  }

  /** Makes the edits that have room, and says what is in the way of each that has none. */
  async edit(edits: Edits): Promise<Map<string, string>> {
    const obstacles = new Map<string, string>();
    // Removals first, since a file may give way to a folder of the same name, or the reverse.
    const ordered = [...edits].sort(([, a], [, b]) => Number(Boolean(a)) - Number(Boolean(b)));
    for (const [path, version] of ordered) {
      const obstacle = await this.#set(this.root, path.split("/"), version);
      if (obstacle) obstacles.set(path, obstacle);
    }
    return obstacles;
  }

  /** The id of the tree as it stands. */
  write(folder = this.root): string {
    const entries = [...folder].map(([name, entry]): [string, TreeEntry] => [
      name,
      entry instanceof Map ? { mode: MODES.folder, id: this.write(entry) } : entry,
    ]);
    return this.objects.add("tree", serialiseTree(new Map(entries)));
  }

  async #set(folder: Folder, names: string[], version: Version | undefined): Promise<string | undefined> {
    const [first = "", ...rest] = names;
    const name = treeName(first);
    const found = folder.get(name);
    const file = found instanceof Map || found?.mode === MODES.folder ? undefined : found;
    if (file?.mode === MODES.submodule) return `${first} is a submodule`;
    if (rest.length === 0) {
      if (found && !file) return version && "a folder with files is in its place";
      if (!version) folder.delete(name);
      else folder.set(name, { mode: version.mode, id: version.id });
      if (version?.load && !sameTreeEntry(file, version)) this.objects.addBlob(version.id, version.load);
      return undefined;
    }
    if (file) return version && `${first} is a file, not a folder`;
    const inner: Folder = found instanceof Map ? found : new Map(await this.trees.read(found?.id));
    const obstacle = await this.#set(inner, rest, version);
    if (inner.size > 0) folder.set(name, inner);
    else folder.delete(name);
    return obstacle;
  }
}
