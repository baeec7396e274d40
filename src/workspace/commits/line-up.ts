import { LIMITS } from "../../base/limits.ts";
import { isPlainPath } from "../../base/paths.ts";
import { type CommitObject, parseCommit } from "../git/commit-object.ts";
import { Unreadable } from "../git/objects.ts";
import { MODES, pathName, sameTreeEntry, type TreeEntry, type Trees } from "../git/trees.ts";
import { isTooLong } from "../walk.ts";
import type { AgentObjects } from "./agent-objects.ts";
import type { Pace } from "./pace.ts";

/** What each path becomes. One that is removed has no entry. */
type Edits = Map<string, TreeEntry | undefined>;

export interface LinedUp {
  /** The tree of the user's commit that they grew from, if there is one. */
  rootTree: string | undefined;
  commits: Array<{ commit: CommitObject; edits: Edits }>;
}

/** The commits up to `tip` that the user does not have, in one line: those that a merge brought in come before it. */
export async function lineUp(objects: AgentObjects, trees: Trees, tip: string, pace: Pace): Promise<LinedUp> {
  const commitOf = async (id: string) => parseCommit(id, await objects.read(id, "commit"));
  const treeOf = async (id: string | undefined) => (id === undefined ? undefined : (await commitOf(id)).tree);
  const own = await ownCommits(objects, tip);
  const mainLine = new Set<string>();
  let root: string | undefined = tip;
  for (; root !== undefined && own.has(root); root = own.get(root)?.parents[0]) mainLine.add(root);
  const rootTree = await treeOf(root);

  const comparison = new Comparison(trees, pace);
  const soFar: Edits = new Map();
  const current = async (path: string) => (soFar.has(path) ? soFar.get(path) : trees.find(rootTree, path));
  const commits: LinedUp["commits"] = [];
  for (const [id, commit] of own) {
    const isMerge = commit.parents.length > 1;
    if (isMerge && !mainLine.has(id)) continue;
    const differences = await comparison.between(await treeOf(commit.parents[0]), commit.tree);
    const edits: Edits = new Map();
    for (const path of new Set([...differences.keys(), ...(isMerge ? soFar.keys() : [])])) {
      await pace.step();
      const [was, becomes] = [await current(path), await trees.find(commit.tree, path)];
      // What both sides of a merge changed waits for the merge, or one side would undo the other.
      const follows = isMerge || sameTreeEntry(was, differences.get(path));
      if (follows && !sameTreeEntry(was, becomes)) edits.set(path, becomes);
    }
    for (const [path, entry] of edits) soFar.set(path, entry);
    if (edits.size > 0 || (differences.size === 0 && !isMerge)) commits.push({ commit, edits });
  }
  return { rootTree, commits };
}

/** By id, each after its parents. */
async function ownCommits(objects: AgentObjects, tip: string): Promise<Map<string, CommitObject>> {
  const own = new Map<string, CommitObject>();
  const seen = new Set<string>();
  let found = 0;
  const visit = async (id: string) => {
    if (seen.has(id)) return;
    seen.add(id);
    if (await objects.isUsers(id)) return;
    if (++found > LIMITS.commits) throw new Unreadable(`there are over ${LIMITS.commits} of them`);
    const commit = parseCommit(id, await objects.read(id, "commit"));
    for (const parent of commit.parents) await visit(parent);
    own.set(id, commit);
  };
  await visit(tip);
  return own;
}

/** A few small trees can name each other so often that they hold billions of paths, so every step is counted. */
class Comparison {
  #pathsLeft: number = LIMITS.commitsPaths;

  constructor(
    private readonly trees: Trees,
    private readonly pace: Pace,
  ) {}

  /** Each path that differs, with what it was. */
  async between(from: string | undefined, to: string | undefined, prefix = "", found: Edits = new Map()) {
    await this.pace.step();
    const [before, after] = [await this.trees.read(from), await this.trees.read(to)];
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const sides = [before.get(name), after.get(name)];
      if (sameTreeEntry(sides[0], sides[1])) continue;
      if (--this.#pathsLeft < 0) throw new Unreadable(`they change over ${LIMITS.commitsPaths} paths`);
      const path = prefix + pathName(name);
      if (isTooLong(path) || !isPlainPath(path)) throw new Unreadable("one of them has too long a path");
      const [oldFolder, newFolder] = sides.map((side) => (side?.mode === MODES.folder ? side.id : undefined));
      const [oldFile, newFile] = sides.map((side) => (side?.mode === MODES.folder ? undefined : side));
      if (oldFile || newFile) found.set(path, oldFile);
      if (oldFolder || newFolder) await this.between(oldFolder, newFolder, `${path}/`, found);
    }
    return found;
  }
}
