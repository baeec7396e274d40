import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ifReachable } from "../../base/errors.ts";
import { ancestorsOf } from "../../base/paths.ts";
import { type Backend, type Mount, readOnly } from "../../sandbox/backend.ts";
import { bareSpec, runOnce } from "../../sandbox/run-once.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Project } from "../project.ts";
import type { Found, Scan } from "../scan.ts";
import { hasLossyName, listFiles } from "../walk.ts";
import { type Layer, makeTree } from "./layer.ts";
import { MaskLayer, Whiteouts } from "./masks.ts";

/** Prints 1 or 0 for each path on stdin, as it exists in the view or not. */
const PROBE = [
  "xargs",
  "-0",
  "sh",
  "-c",
  'for p; do [ -e "$p" ] || [ -L "$p" ] && printf 1 || printf 0; done',
  "sh",
];

/**
 * The project is the bottom layer and the agent's writes go to the top one. Between them lies a layer of
 * whiteouts for the denied paths: unlike a mount, a whiteout holds when the host saves the file again.
 */
export class OverlayLayer implements Layer {
  readonly tree: string;
  readonly #root: string;
  readonly #whiteouts: Whiteouts;
  readonly #masks: MaskLayer;

  constructor(
    private readonly folder: string,
    project: Project,
    private readonly backend: () => Backend,
  ) {
    this.#root = project.root;
    this.tree = join(folder, "upper");
    this.#whiteouts = new Whiteouts(folder);
    this.#masks = new MaskLayer(join(folder, "masks"), project);
  }

  async create(scan: Scan): Promise<void> {
    makeTree(this.tree, this.#root);
    mkdirSync(join(this.folder, "work"));
    await this.#masks.create(scan.denied, this.#whiteouts);
  }

  markDeleted(path: string): Promise<void> {
    return this.#whiteouts.place([join(this.tree, path)]);
  }

  seal(): void {}

  release(): void {
    this.#masks.release();
  }

  mounts(scan: Scan, locked: readonly Found[]): Mount[] {
    const upper = { folder: this.tree, work: join(this.folder, "work") };
    const foldersWithMasks = new Set(
      locked.length > 0 ? scan.denied.flatMap(({ path }) => ancestorsOf(path)) : [],
    );
    const lockedMounts = locked.map(({ path }): Mount => {
      const target = join(this.#root, path);
      // A plain bind would show the denied files inside it again.
      return foldersWithMasks.has(path)
        ? { kind: "overlay", target, layers: [target, join(this.#masks.tree, path)] }
        : readOnly(target);
    });
    return [
      { kind: "overlay", target: this.#root, layers: [this.#root, this.#masks.tree], upper },
      ...lockedMounts,
    ];
  }

  async touched(): Promise<string[]> {
    const folders: string[] = [];
    const written = listFiles(this.tree, "", (folder) => folders.push(folder));
    const touched = new Set<string>();
    for (const path of written) {
      // A whiteout or a file in the place of one of the project's folders deletes all that it held.
      const covered = statWithoutLinks(this.#root, path)?.isDirectory() ? listFiles(this.#root, path) : [];
      for (const file of [path, ...covered]) touched.add(file);
    }
    const shared: string[] = [];
    for (const folder of folders) {
      const original = statWithoutLinks(this.#root, folder);
      if (original?.isDirectory()) shared.push(folder);
      else if (original) touched.add(folder);
    }
    for (const folder of await this.#replaced(shared)) {
      for (const file of listFiles(this.#root, folder)) touched.add(file);
    }
    return [...touched];
  }

  /**
   * The folders that were deleted and made again. The kernel marks them with an attribute that Node cannot
   * read, so it is asked instead whether a file that only the project has still shows through.
   */
  async #replaced(folders: readonly string[]): Promise<string[]> {
    const probes = folders.flatMap((folder) => {
      const isUnwritten = (name: string) =>
        !hasLossyName(name) && !lstatSync(join(this.tree, folder, name), { throwIfNoEntry: false });
      const name = ifReachable(() => readdirSync(join(this.#root, folder)))?.find(isUnwritten);
      return name === undefined ? [] : [{ folder, path: join(folder, name) }];
    });
    if (probes.length === 0) return [];
    const view: Mount = { kind: "overlay", target: "/view", layers: [this.#root, this.tree] };
    const paths = probes.map(({ path }) => `/view/${path}\0`).join("");
    const answers = await runOnce(this.backend(), bareSpec(view), PROBE, paths);
    // A file that the host removed just now is absent for another reason.
    const isHidden = (path: string, index: number) =>
      answers[index] === "0" && statWithoutLinks(this.#root, path);
    return probes.filter(({ path }, index) => isHidden(path, index)).map(({ folder }) => folder);
  }
}
