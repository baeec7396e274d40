import { ancestorsOf } from "../../base/paths.ts";
import { parseCommit } from "../git/commit-object.ts";
import { objectId } from "../git/objects.ts";
import { isBlob, MODES, modeOf, type TreeEntry } from "../git/trees.ts";
import type { Blobs } from "../staging/blobs.ts";
import type { Entry } from "../staging/state.ts";
import { Conversion } from "./conversion.ts";
import type { NewObjects } from "./new-objects.ts";
import { TreeEditor, type Version } from "./tree-editor.ts";
import type { UserRepository } from "./user-repository.ts";

/** The commit that a branch starts from, and how its files are stored. A repository with no commit has neither id. */
export class Base {
  private constructor(
    readonly user: UserRepository,
    readonly blobs: Blobs,
    readonly commit: string | undefined,
    readonly tree: string | undefined,
    readonly conversion: Conversion,
  ) {}

  /** `paths` are all that the branch may write. */
  static async at(user: UserRepository, blobs: Blobs, commit: string | undefined, paths: readonly string[]) {
    const tree = commit && parseCommit(commit, await user.objects.read(commit, "commit")).tree;
    return new Base(user, blobs, commit, tree, await Conversion.of(user, tree, paths));
  }

  async fileAt(path: string): Promise<TreeEntry | undefined> {
    const entry = await this.user.trees.find(this.tree, path);
    return entry && isBlob(entry) ? entry : undefined;
  }

  async submoduleAbove(path: string): Promise<string | undefined> {
    for (const folder of ancestorsOf(path)) {
      if ((await this.user.trees.find(this.tree, folder))?.mode === MODES.submodule) return folder;
    }
    return undefined;
  }

  /** A file of the stage as git would store it at this path. */
  async cleaned(path: string, entry: Entry): Promise<Entry> {
    if (entry.type === "link") return entry;
    const content = this.blobs.read(entry);
    const clean = await this.conversion.clean(path, content, await this.fileAt(path));
    return clean === content ? entry : this.blobs.add(clean, "file", entry.mode);
  }

  versionOf(entry: Entry): Version {
    const load = () => this.blobs.read(entry);
    return { mode: modeOf(entry), id: objectId(this.user.format, "blob", load()), load };
  }

  editor(objects: NewObjects): Promise<TreeEditor> {
    return TreeEditor.open(this.user.trees, objects, this.tree);
  }
}

/**
 * The commits that a branch may start from, best first: the one that the agent worked on, and then HEAD, where the
 * user may have committed what the work depends on. One that the user has since amended or dropped is not brought back.
 */
export async function startingPoints(user: UserRepository, workedOn: string | undefined) {
  const { head } = user;
  if (workedOn === undefined || workedOn === head || !(await user.objects.find(workedOn))) return [head];
  const tips = ["--branches", "--remotes", "--tags", ...(head ? [head] : [])];
  const isDropped = (await user.git(["rev-list", "--max-count=1", workedOn, "--not", ...tips, "--"])) !== "";
  if (isDropped) return [head];
  // A HEAD that is elsewhere would bring along the commits of another branch.
  const follows =
    head && (await user.git(["rev-list", "--max-count=1", workedOn, "--not", head, "--"])) === "";
  return follows ? [workedOn, head] : [workedOn];
}
