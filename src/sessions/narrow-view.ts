import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { FileRules } from "../policy/file-rules.ts";
import type { Backend, SharedMounts } from "../sandbox/backend.ts";
import { guardsOf } from "../workspace/in-place.ts";
import { type Found, scanFolder } from "../workspace/scan.ts";
import { isTooLong } from "../workspace/walk.ts";
import { maskMounts } from "../workspace/workspace.ts";

interface Ground {
  shared: SharedMounts;
  /** Where the workspace is in those mounts. */
  folder: string;
  /** Those that it was made under. */
  rules: FileRules;
}

/** A shared workspace for a child agent whose rules hide or lock more than its parent's. */
export class NarrowView {
  /** What each protected path led to once it was mounted over. */
  readonly #covered: Map<string, string | undefined>;
  readonly #blamed = new Set<string>();

  private constructor(
    readonly shared: SharedMounts,
    private readonly ground: Ground,
    private readonly rules: FileRules,
    covered: readonly Found[],
  ) {
    this.#covered = new Map(covered.map(({ path }) => [path, this.#identityOf(path)]));
  }

  /** Call before anything runs in the workspace, so that no link can be put in the way of a mount. */
  static async open(backend: Backend, ground: Ground, rules: FileRules): Promise<NarrowView> {
    const { folder, shared } = ground;
    const { denied, locked } = beyondGround(shared.reach(folder), ground, rules);
    const mounts = [...guardsOf(folder, denied, locked).mounts, ...maskMounts(folder, denied)];
    const narrowed = await (shared.narrow?.(mounts) ?? backend.share({ mounts, wrapper: shared.wrapper }));
    return new NarrowView(narrowed, ground, rules, [...denied, ...locked]);
  }

  /** The protected paths that no mount covers, since they were made or replaced after the view was. */
  uncovered(): string[] {
    const { denied, locked } = beyondGround(this.shared.reach(this.ground.folder), this.ground, this.rules);
    return [...denied, ...locked]
      .map(({ path }) => path)
      .filter((path) => this.#covered.get(path) !== this.#identityOf(path));
  }

  /** The same, when a writer has finished that began with none. */
  blameUncovered(): string[] {
    const paths = this.uncovered();
    for (const path of paths) this.#blamed.add(path);
    return paths;
  }

  /** Those of them that nobody has removed since. */
  trespasses(): string[] {
    return [...this.#blamed].filter((path) => this.#identityOf(path) !== undefined);
  }

  #identityOf(path: string): string | undefined {
    const stats = lstatSync(join(this.shared.reach(this.ground.folder), path), { throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino}`;
  }
}

/** What is there now, staged work included, that `rules` protect and those of the ground do not. */
function beyondGround(root: string, ground: Ground, rules: FileRules) {
  const { denied, read_only } = scanFolder(root, rules, isTooLong);
  // The scan also denies a socket, and a folder that holds only what is denied or that cannot be listed.
  const isNewlyDenied = ({ path, type }: Found) =>
    !ground.rules.denies(path) && (type === "folder" || rules.denies(path));
  const isNewlyLocked = ({ path }: Found) => (ground.rules.ofFile(path)?.kind ?? "governing") === "governing";
  return { denied: denied.filter(isNewlyDenied), locked: read_only.filter(isNewlyLocked) };
}
