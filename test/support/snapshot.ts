import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Every byte, mode, link and folder of a tree, apart from `.git`. */
export function snapshot(root, folder = "") {
  const entries = {};
  for (const name of readdirSync(join(root, folder)).filter((entry) => entry !== ".git")) {
    const path = join(folder, name);
    const stats = lstatSync(join(root, path));
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) entries[path] = `link ${readlinkSync(join(root, path))}`;
    else if (stats.isDirectory()) Object.assign(entries, { [path]: `folder ${mode}` }, snapshot(root, path));
    else entries[path] = `${mode} ${readFileSync(join(root, path), "latin1")}`;
  }
  return entries;
}

/** Lines "1" to "count", with some replaced. */
export function numberedLines(count, replaced = {}) {
  return Array.from({ length: count }, (_, index) => `${replaced[index + 1] ?? index + 1}\n`).join("");
}
