import { accessSync, constants, readdirSync } from "node:fs";
import { ifReachable } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";

/**
 * Every path below `root/folder` that is not itself a folder, relative to `root`. Links are not followed, and a
 * folder that cannot be named is given in the place of what it holds.
 */
export function listFiles(root: string, folder = "", onFolder?: (path: string) => void): string[] {
  const files: string[] = [];
  const visit = (current: string) => {
    for (const entry of ifReachable(() => readdirSync(`${root}/${current}`, { withFileTypes: true })) ?? []) {
      const path = current === "" ? entry.name : `${current}/${entry.name}`;
      if (entry.isDirectory() && !isUnnameable(path)) {
        onFolder?.(path);
        visit(path);
      } else {
        files.push(path);
      }
    }
  };
  visit(folder);
  return files;
}

export function isReadable(file: string): boolean {
  const isGranted = ifReachable(() => {
    accessSync(file, constants.R_OK);
    return true;
  });
  return isGranted === true;
}

/** A name that is not UTF-8 cannot be turned back into its bytes. */
export function hasLossyName(path: string): boolean {
  return path.includes("\ufffd");
}

/** Linux takes 4096 bytes, and a path of the project must also fit beneath a layer's folder. */
export function isTooLong(path: string): boolean {
  return Buffer.byteLength(path) > LIMITS.stagedPathBytes;
}

export function isUnnameable(path: string): boolean {
  return hasLossyName(path) || isTooLong(path);
}
