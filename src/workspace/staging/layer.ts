import { chmodSync, lstatSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ancestorsOf } from "../../base/paths.ts";
import { removeTree } from "../../base/state-files.ts";
import type { Mount } from "../../sandbox/backend.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Found, Scan } from "../scan.ts";

/** Where one turn's writes land. It lives for that turn: what matters in it is then collected into the stage. */
export interface Layer {
  /** Holds each written file at its path in the project. */
  readonly tree: string;
  /** Sets the layer up to show the project, less what is denied. */
  create(scan: Scan): Promise<void>;
  /** Makes a path of the project absent. Its folder exists in the tree, and it does not. */
  markDeleted(path: string): Promise<void>;
  /** Called when the earlier turns' work is back in place, so that only later writes count as touched. */
  seal(): void;
  mounts(scan: Scan, readOnly: readonly Found[]): Mount[];
  /** Every file and link that may differ from the project's, deleted ones too. */
  touched(): Promise<string[]>;
  /** Takes what another turn can use out of the turn's folder. */
  release(): void;
}

/** Makes room in a tree for `path`: real folders above it, with the project's modes, and nothing at it. */
export function clearWay(tree: string, path: string, projectRoot: string): string {
  for (const folder of ancestorsOf(path)) {
    const target = join(tree, folder);
    if (lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) continue;
    removeTree(target);
    mkdirSync(target);
    const original = statWithoutLinks(projectRoot, folder);
    if (original?.isDirectory()) chmodSync(target, original.mode | 0o700);
  }
  removeTree(join(tree, path));
  return join(tree, path);
}

/** Makes the top folder of a layer, which lends its mode to the project's root. */
export function makeTree(tree: string, projectRoot: string): void {
  mkdirSync(tree);
  chmodSync(tree, statSync(projectRoot).mode | 0o700);
}
