import { readFileSync } from "node:fs";

export interface MountEntry {
  /** The folder of its file system that is shown. */
  root: string;
  mountPoint: string;
  type: string;
  /** Those of the file system. */
  options: string[];
}

export function readMountTable(): string {
  return readFileSync("/proc/self/mountinfo", "utf8");
}

/** In the order that they were made. */
export function mountsIn(table: string): MountEntry[] {
  return table
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [place = "", kind = ""] = line.split(" - ");
      const [, , , root = "", mountPoint = ""] = place.split(" ");
      const [type = "", , options = ""] = kind.split(" ");
      return { root: unescaped(root), mountPoint: unescaped(mountPoint), type, options: options.split(",") };
    });
}

function unescaped(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
}
