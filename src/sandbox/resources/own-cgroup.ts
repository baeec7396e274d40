import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beneath, isWithin } from "../../base/paths.ts";
import { mountsIn, readMountTable } from "../mount-table.ts";

export interface OwnCgroup {
  version: 1 | 2;
  folder: string;
}

/** Where this process's cgroup is for one controller, from `/proc/self/cgroup` and `/proc/self/mountinfo`. */
export function locateCgroup(controller: string, memberships: string, mounts: string): OwnCgroup | undefined {
  const lines = [...memberships.matchAll(/^\d+:([^:\n]*):(.*)$/gm)];
  // A controller that version 1 has is not in version 2, even where both are mounted.
  const inFirst = lines.find(([, controllers]) => controllers?.split(",").includes(controller));
  const path = (inFirst ?? lines.find(([, controllers]) => controllers === ""))?.[2];
  if (path === undefined || path.split("/").includes("..")) return undefined;

  for (const { root, mountPoint, type, options } of mountsIn(mounts).reverse()) {
    const fits = inFirst ? type === "cgroup" && options.includes(controller) : type === "cgroup2";
    // A container is often shown only its own part of the tree.
    if (!fits || !isWithin(root, path)) continue;
    return { version: inFirst ? 1 : 2, folder: join(mountPoint, beneath(root, path) ?? "") };
  }
  return undefined;
}

export function ownCgroup(controller: string): OwnCgroup | undefined {
  return locateCgroup(controller, readFileSync("/proc/self/cgroup", "utf8"), readMountTable());
}

export function hasSwap(): boolean {
  return /^SwapTotal:\s*[1-9]/m.test(readFileSync("/proc/meminfo", "latin1"));
}

export const SWAP_WEAKNESS = "does not count swap, which this kernel does not account for";
