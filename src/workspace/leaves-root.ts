import { readlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";

/** As many as the kernel follows. */
const LINKS_MAX = 40;

/** Whether following a relative path would look at anything outside `root`, even on its way back in. */
export function leavesRoot(root: string, path: string): boolean {
  const reached: string[] = [];
  const ahead = path.split("/");
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === ".." && reached.pop() === undefined) return true;
    if (name === "" || name === "." || name === "..") continue;
    const target = linkAt(join(root, ...reached, name));
    if (target === undefined) reached.push(name);
    else if (isAbsolute(target) || ++links > LINKS_MAX) return true;
    else ahead.unshift(...target.split("/"));
  }
  return false;
}

function linkAt(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
