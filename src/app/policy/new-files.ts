import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { withoutLinks } from "../../workspace/no-follow.ts";

/** Makes a folder of the project, unless it is there. A link in its place could lead anywhere. */
export function ownFolder(folder: string): string {
  const entry = lstatSync(folder, { throwIfNoEntry: false });
  if (!entry) mkdirSync(folder);
  else if (!entry.isDirectory()) {
    throw new PaddockError(
      "usage",
      `${folder} is a link or a file, not a folder.`,
      "Remove it, and try again.",
    );
  }
  return folder;
}

/** A link at that name is replaced, never written through. */
export function createFile(file: string, text: string, mode: number, replaces: boolean): void {
  const folder = dirname(file);
  withoutLinks(dirname(folder), join(basename(folder), basename(file)), (path) => {
    if (replaces) rmSync(path, { force: true });
    writeFileSync(path, text, { flag: "wx", mode });
  });
}
