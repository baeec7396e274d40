import { readdirSync } from "node:fs";
import { ifReachable } from "../base/errors.ts";

/** Every path below `root/folder` that is not itself a folder, relative to `root`. Links are not followed. */
export function listFiles(root: string, folder = "", onFolder?: (path: string) => void): string[] {
  const files: string[] = [];
  const visit = (current: string) => {
    for (const entry of ifReachable(() => readdirSync(`${root}/${current}`, { withFileTypes: true })) ?? []) {
      const path = current === "" ? entry.name : `${current}/${entry.name}`;
      if (entry.isDirectory() && !hasLossyName(path)) {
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

/** A name that is not UTF-8 cannot be turned back into its bytes. */
export function hasLossyName(path: string): boolean {
  return path.includes("\ufffd");
}
