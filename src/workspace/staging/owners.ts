import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { ifReachable } from "../../base/errors.ts";

/** Looking at every file of a large project would double the time to start. */
const SAMPLE_SIZE = 1000;

/**
 * Whether the user could change a file that an overlay could not: it cannot copy up one whose owner or group
 * has no name in the sandbox, where only the user's own have. A large project is sampled evenly.
 */
export function hasForeignOwners(root: string, files: readonly string[]): boolean {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const stride = Math.ceil(files.length / SAMPLE_SIZE);
  const sample = files.filter((_, index) => index % stride === 0);
  return [...new Set([".", ...sample, ...sample.map(dirname)])].some((path) => {
    const stats = ifReachable(() => lstatSync(`${root}/${path}`));
    if (!stats || (stats.uid === uid && stats.gid === gid)) return false;
    return path === "." || uid === 0 || stats.uid === uid;
  });
}
