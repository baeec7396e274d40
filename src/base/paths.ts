import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Whether `path` is `folder` or lies beneath it. Both are normalised, and both absolute or both relative. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** `path` relative to `folder`, if it lies strictly beneath it. */
export function beneath(folder: string, path: string): string | undefined {
  if (path === folder || !isWithin(folder, path)) return undefined;
  return path.slice(folder.endsWith("/") ? folder.length : folder.length + 1);
}

/** The folders above a relative path, outermost first: `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let end = path.indexOf("/", 1); end !== -1; end = path.indexOf("/", end + 1)) {
    ancestors.push(path.slice(0, end));
  }
  return ancestors;
}

/** Whether a path lies strictly beneath one of these folders. */
export function isBeneathAny(folders: ReadonlySet<string>, path: string): boolean {
  return ancestorsOf(path).some((folder) => folders.has(folder));
}

const NAME_BYTES_MAX = 255;

/** Whether a path is relative, normalised, goes only downwards, and has names that Linux takes. */
export function isPlainPath(path: string): boolean {
  const isName = (name: string) =>
    !["", ".", ".."].includes(name) && Buffer.byteLength(name) <= NAME_BYTES_MAX;
  return !path.includes("\0") && path.split("/").every(isName);
}

export function expandHome(path: string, userHome: string): string {
  return isWithin("~", path) ? join(userHome, path.slice(1)) : path;
}

/** Resolves the links in as much of an absolute path as exists. */
export function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path === "/" ? path : join(resolveLinks(dirname(path)), basename(path));
  }
}
