import { createHash } from "node:crypto";
import { lstatSync, readdirSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ifReachable } from "../../base/errors.ts";
import type { Survey } from "../survey.ts";
import { isTooLong } from "../walk.ts";

/** A few milliseconds' worth. */
const ENTRIES_AT_ONCE = 500;

/**
 * A value that any change to what a layer shows of the project, `.git` included, will change. There is none
 * if the project has changed since the survey, or if some of it cannot be looked at.
 */
export async function stampProject({ project, scan, takenAt }: Survey): Promise<string | undefined> {
  const denied = new Set(scan.denied.map(({ path }) => `${project.root}/${path}`));
  const hash = createHash("sha256").update(JSON.stringify(scan.denied));
  const pending = [project.root];
  let seen = 0;
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    if (denied.has(path)) continue;
    if (isTooLong(path)) return undefined;
    if (++seen % ENTRIES_AT_ONCE === 0) await nextTurn();
    const stats = ifReachable(() => lstatSync(path));
    if (!stats || stats.ctimeMs > takenAt) return undefined;
    hash.update(`${path}\0${stats.dev} ${stats.ino} ${stats.ctimeMs} ${stats.size}\0`);
    if (!stats.isDirectory()) continue;
    const names = ifReachable(() => readdirSync(path));
    if (!names) return undefined;
    for (const name of names) pending.push(`${path}/${name}`);
  }
  return hash.digest("hex");
}
