import * as z from "zod";

/** Linux's own bounds. */
const PATH_BYTES_MAX = 4095;
const NAME_BYTES_MAX = 255;

function isName(name: string): boolean {
  return !["", ".", ".."].includes(name) && !name.includes("\0") && Buffer.byteLength(name) <= NAME_BYTES_MAX;
}

function isInside(path: string): boolean {
  const names = path.split("/");
  return names[0] !== "~" && names.every(isName) && Buffer.byteLength(path) <= PATH_BYTES_MAX;
}

export const workspacePath = z
  .string()
  .refine(isInside, "must be a path from the workspace's root as the diff shows it, such as src/main.ts");
