import { linkSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorMessage, ifPresent } from "../../base/errors.ts";
import { runProgram, systemProgram } from "../../base/programs.ts";
import { sha256 } from "../../base/sha256.ts";
import { privateFolder } from "../../base/state-files.ts";
import { OverlayError } from "../../sandbox/bubblewrap/refusals.ts";
import type { Project } from "../project.ts";
import type { Found } from "../scan.ts";
import { clearWay, makeTree } from "./layer.ts";
import { MANY_FILES, removeInBackground } from "./trash.ts";

/** Well under the 65,000 hard links that ext4 allows a file. */
const LINKS_PER_WHITEOUT = 30_000;

/** An overlay's marks for an absent path. Node cannot make one, so they are hard links to one that `mknod` made. */
export class Whiteouts {
  #placed = 0;

  constructor(private readonly folder: string) {}

  async place(paths: readonly string[]): Promise<void> {
    for (const path of paths) {
      const original = `${this.folder}/whiteout-${Math.floor(this.#placed / LINKS_PER_WHITEOUT)}`;
      if (this.#placed++ % LINKS_PER_WHITEOUT === 0) await makeWhiteout(original);
      linkSync(original, path);
    }
  }
}

async function makeWhiteout(path: string): Promise<void> {
  try {
    await runProgram(systemProgram("mknod"), ["--", path, "c", "0", "0"]);
  } catch (error) {
    throw /not permitted/.test(errorMessage(error)) ? new OverlayError(errorMessage(error)) : error;
  }
}

/**
 * The layer of whiteouts that hides the denied paths. A large one is kept for the next turn that denies the
 * very same paths. That turn takes it by renaming it, so no layer is ever shared or deleted while mounted.
 */
export class MaskLayer {
  /** Where it goes afterwards, once it is complete and worth keeping. */
  #sparePlace: string | undefined;

  constructor(
    readonly tree: string,
    private readonly project: Project,
  ) {}

  async create(denied: readonly Found[], whiteouts: Whiteouts): Promise<void> {
    const paths = denied.map(({ path }) => path);
    const sparePlace = paths.length >= MANY_FILES ? this.#sparePlaceFor(paths) : undefined;
    if (!sparePlace || !this.#take(sparePlace)) {
      makeTree(this.tree, this.project.root);
      const onePerFolder = new Map(paths.map((path) => [dirname(path), path]));
      for (const path of onePerFolder.values()) clearWay(this.tree, path, this.project.root);
      await whiteouts.place(paths.map((path) => `${this.tree}/${path}`));
    }
    this.#sparePlace = sparePlace;
  }

  release(): void {
    if (!this.#sparePlace) return;
    const spares = privateFolder(dirname(this.#sparePlace));
    for (const name of readdirSync(spares)) removeInBackground(this.project, join(spares, name));
    try {
      renameSync(this.tree, this.#sparePlace);
    } catch {
      // Another turn has just left the same layer there.
    }
  }

  #sparePlaceFor(paths: readonly string[]): string {
    const name = sha256(paths.join("\0"));
    return join(this.project.stateFolder, "spare-masks", name);
  }

  #take(sparePlace: string): boolean {
    const taken = ifPresent(() => {
      renameSync(sparePlace, this.tree);
      return true;
    });
    return taken === true;
  }
}
