import { readdir, realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ifReachable } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { ancestorsOf, beneath } from "../../base/paths.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import type { Policy } from "../../policy/policy.ts";
import { findRepository, readSmallFile } from "../../workspace/git/repository.ts";
import { readGitSettings } from "../../workspace/git/settings.ts";
import { withoutLinks } from "../../workspace/no-follow.ts";
import type { Project } from "../../workspace/project.ts";
import { coveredBy } from "../../workspace/scan.ts";
import { IgnoredPaths } from "../../workspace/staging/ignored.ts";
import type { Change } from "../../workspace/staging/state.ts";
import { outerIgnoresOf, rulesFor } from "../../workspace/survey.ts";

/** Keys are read between slices of this many paths. */
const SLICE = 200;

export interface IndexParts {
  host: Host;
  project: Project;
  policy: Policy;
  /** Where the conversation's paths start from. */
  cwd: string;
  staged: readonly Change[];
}

/** What `@` can complete to: the files that the agent would see and git does not ignore, and their folders. */
export async function indexPaths({ host, project, policy, cwd, staged }: IndexParts): Promise<string[]> {
  const { root } = project;
  const rules = rulesFor(root, host, project, policy);
  const { files, linkedTo } = await walk(root, rules, await ignoredIn(host, root));
  for (const { path, after } of staged) {
    if (after && !rules.denies(path)) files.add(path);
    else files.delete(path);
  }
  const isHidden = coveredBy(linkedTo);
  const fromCwd = (path: string) => (cwd === root ? path : relative(cwd, join(root, path)) || ".");
  const paths = new Set<string>();
  let seen = 0;
  for (const file of files) {
    if (++seen % SLICE === 0) await nextTurn();
    if (isHidden(file)) continue;
    for (const folder of ancestorsOf(file)) paths.add(`${fromCwd(folder)}/`);
    paths.add(fromCwd(file));
  }
  return [...paths];
}

async function ignoredIn(host: Host, root: string): Promise<IgnoredPaths> {
  const repository = findRepository(root);
  const git = await readGitSettings(host, root, repository);
  const read = (path: string) => ifReachable(() => withoutLinks(root, path, readSmallFile));
  const tracked = new Map<string, never>();
  const outer = outerIgnoresOf({ git, checkouts: repository ? [{ prefix: "", repository }] : [] });
  return new IgnoredPaths(read, outer, () => tracked);
}

/** `linkedTo` is what denied links lead to, which is denied with them. */
async function walk(root: string, rules: FileRules, ignored: IgnoredPaths) {
  const files = new Set<string>();
  const linkedTo: string[] = [];
  const folders = [""];
  let seen = 0;
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (++seen % SLICE === 0) await nextTurn();
      const path = folder + entry.name;
      const isFolder = entry.isDirectory();
      if (rules.ofEntry(path, isFolder)?.kind === "denied") {
        const target =
          entry.isSymbolicLink() && (await realpath(join(root, path)).catch(() => false as const));
        const inside = target && beneath(root, target);
        if (inside) linkedTo.push(inside);
      } else if (entry.name === ".git") continue;
      else if (isFolder && !ignored.isFolderIgnored(path)) folders.push(`${path}/`);
      else if (!isFolder && ignored.rootOf(path) === undefined) files.add(path);
    }
    if (seen > LIMITS.completionEntries) break;
  }
  return { files, linkedTo };
}

/** Best first. With no query, or one that names a folder, that is the nearest paths. */
export async function bestPaths(paths: readonly string[], query: string): Promise<string[]> {
  const wanted = query.toLowerCase().replace(/^\.\//, "");
  let best: Array<{ path: string; cost: number }> = [];
  for (let start = 0; start < paths.length; start += SLICE * 10) {
    await nextTurn();
    for (const path of paths.slice(start, start + SLICE * 10)) {
      const cost = costOf(path.toLowerCase(), wanted);
      const worst = best[LIMITS.completions - 1]?.cost ?? Number.POSITIVE_INFINITY;
      if (cost >= worst) continue;
      best = [...best, { path, cost }].sort((a, b) => a.cost - b.cost).slice(0, LIMITS.completions);
    }
  }
  return best.map(({ path }) => path);
}

/** By the kind of match, then by depth, then by length. */
function costOf(path: string, query: string): number {
  const isTypedFolder = path === query && path.endsWith("/");
  if (isTypedFolder || !hasInOrder(path, query)) return Number.POSITIVE_INFINITY;
  const segments = path.replace(/\/$/, "").split("/");
  const name = segments.at(-1) ?? "";
  const kinds = [
    name.startsWith(query) || (path.startsWith(query) && query.includes("/")),
    name.includes(query),
    path.includes(query),
    hasInOrder(name, query),
    true,
  ];
  return kinds.indexOf(true) * 1e8 + segments.length * 1e4 + path.length;
}

function hasInOrder(text: string, letters: string): boolean {
  let position = 0;
  for (const letter of letters) {
    position = text.indexOf(letter, position) + 1;
    if (position === 0) return false;
  }
  return true;
}
