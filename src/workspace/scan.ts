import { type Dirent, lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { errorCode, ifPresent, PaddockError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { beneath, isBeneathAny, resolveLinks } from "../base/paths.ts";
import type { FileRules, Protection } from "../policy/file-rules.ts";
import type { PathRule } from "../policy/path-matcher.ts";
import { BUILT_IN } from "../policy/policy.ts";
import { hasLossyName, isTooLong } from "./walk.ts";

export interface Found {
  path: string;
  type: "file" | "folder" | "link";
}

/** What the rules mean for a folder as it is now. Paths are relative to that folder. */
export interface Scan {
  rules: FileRules;
  denied: Found[];
  read_only: Found[];
  governing: Found[];
  /** Folders that are among `denied` only because nobody can tell what is in them. */
  unlistable: string[];
  /** Every visible file and link outside `.git`. */
  files: string[];
  /** Folders below the top that have a `.git` of their own. */
  nestedRepositories: string[];
  /** Protected links, whose targets deserve the same protection. */
  links: Array<{ path: string; protection: Protection }>;
}

/** A folder that holds this many denied entries and nothing else gets one mask. */
const COLLAPSE_FROM = 16;
/** Passed over only directly under `.git`: further down, a submodule may have one of these names. */
const GIT_DATA_FOLDER = /(^|\/)\.git\/(objects|refs|logs|lfs)$/;
const LINK_ROUNDS_MAX = 8;

/** A test for whether a path is one of these, or lies beneath one. */
export function coveredBy(paths: readonly string[]): (path: string) => boolean {
  const all = new Set(paths);
  return (path) => all.has(path) || isBeneathAny(all, path);
}

/** Scans a folder, and extends the rules to what protected links in it point to. */
export function scanFollowingLinks(root: string, initialRules: FileRules): Scan {
  let scan = scanFolder(root, initialRules, isTooLong);
  for (let round = 0; round < LINK_ROUNDS_MAX; round++) {
    const more: Record<Protection["kind"], PathRule[]> = { denied: [], read_only: [], governing: [] };
    for (const { path, protection } of scan.links) {
      const { kind, rule } = protection;
      const target = targetOf(root, path);
      if (target === undefined || scan.rules.ofFile(target)?.kind === kind) continue;
      if (kind === "governing" && scan.rules.ofFile(target)) continue;
      // The built-in secrets are files; a link named `.env` to a folder is a Python environment.
      const isFolder = ifPresent(() => lstatSync(join(root, target)))?.isDirectory();
      if (kind === "denied" && rule.source === BUILT_IN && isFolder) continue;
      more[kind].push({ value: target, source: rule.source, exact: true });
    }
    if (Object.values(more).every((rules) => rules.length === 0)) break;
    scan = scanFolder(root, scan.rules.with(more), isTooLong);
  }
  return scan;
}

/** One hop, so that each link of a chain is protected in its turn. The target need not exist. */
function targetOf(root: string, link: string): string | undefined {
  const pointsTo = ifPresent(() => readlinkSync(join(root, link)));
  if (pointsTo === undefined) return undefined;
  const target = resolve(root, dirname(link), pointsTo);
  const folder = dirname(target);
  return beneath(root, join(resolveLinks(folder), target.slice(folder.length)));
}

interface Place {
  path: string;
  /** Bytes where a name on the way is not UTF-8. */
  location: string | Buffer;
  inGit: boolean;
  /** The protection of a folder above, which already covers this one. */
  covered?: Protection;
}

/** A folder that `isTooDeep` counts as unlistable while its path is still short enough to be masked. */
export function scanFolder(root: string, rules: FileRules, isTooDeep?: (path: string) => boolean): Scan {
  const scan: Scan = {
    rules,
    denied: [],
    read_only: [],
    governing: [],
    unlistable: [],
    files: [],
    nestedRepositories: [],
    links: [],
  };
  let entriesSeen = 0;

  /** Returns whether anything in the folder is left to see. */
  function visit(folder: Place): boolean {
    const entries = isTooDeep?.(folder.path) ? undefined : list(folder);
    if (!entries) {
      scan.unlistable.push(folder.path);
      scan.denied.push({ path: folder.path, type: "folder" });
      return false;
    }
    entriesSeen += entries.length;
    if (entriesSeen > LIMITS.projectEntries) throw tooLarge(root);
    const deniedBefore = scan.denied.length;
    let visible = 0;
    for (const entry of entries) if (visitEntry(folder, entry)) visible++;
    if (visible > 0 || folder.path === "" || entries.length < COLLAPSE_FROM) return true;
    scan.denied.length = deniedBefore;
    scan.denied.push({ path: folder.path, type: "folder" });
    return false;
  }

  function visitEntry(folder: Place, entry: Dirent): boolean {
    const path = folder.path === "" ? entry.name : `${folder.path}/${entry.name}`;
    const isFolder = entry.isDirectory();
    const type = typeOf(entry);
    // A socket or a named pipe would be a way to talk to a process on the host.
    if (type === undefined) {
      scan.denied.push({ path, type: "file" });
      return false;
    }
    const own = rules.ofEntry(path, isFolder);
    if (own && hasLossyName(path)) throw unnameable(root, path);
    if (own && (own.kind === "denied" || own.kind !== folder.covered?.kind)) {
      scan[own.kind].push({ path, type });
    }
    const ofLink = own ?? (folder.covered?.kind === "governing" ? folder.covered : undefined);
    if (type === "link" && ofLink) scan.links.push({ path, protection: ofLink });
    if (own?.kind === "denied") return false;

    if (entry.name === ".git" && folder.path !== "") scan.nestedRepositories.push(folder.path);
    if (!isFolder) {
      if (!folder.inGit) scan.files.push(path);
      return true;
    }
    if (folder.inGit && GIT_DATA_FOLDER.test(path)) return true;
    const inGit = folder.inGit || entry.name === ".git";
    return visit({ path, location: locate(folder, entry), inGit, covered: own ?? folder.covered });
  }

  visit({ path: "", location: root, inGit: false });
  if (scan.unlistable.includes("")) {
    throw new PaddockError("refused", `${root} cannot be listed.`, "Check its owner and mode.");
  }
  // A folder may have been denied after it was listed as read-only, and binding it would show it again.
  const isDenied = coveredBy(scan.denied.filter(({ type }) => type === "folder").map(({ path }) => path));
  const isShown = ({ path }: Found) => !isDenied(path);
  return { ...scan, read_only: scan.read_only.filter(isShown), governing: scan.governing.filter(isShown) };
}

export function typeOf(entry: Dirent | Stats): Found["type"] | undefined {
  if (entry.isFile()) return "file";
  if (entry.isDirectory()) return "folder";
  return entry.isSymbolicLink() ? "link" : undefined;
}

function list(folder: Place): Dirent[] | undefined {
  try {
    return ifPresent(() => readdirSync(folder.location, { withFileTypes: true })) ?? [];
  } catch (error) {
    if (errorCode(error) === "EACCES" || errorCode(error) === "ENAMETOOLONG") return undefined;
    throw error;
  }
}

function locate(folder: Place, entry: Dirent): string | Buffer {
  const { location } = folder;
  if (typeof location === "string" && !hasLossyName(entry.name)) return `${location}/${entry.name}`;
  const names = readdirSync(location, { encoding: "buffer" }).filter((name) => String(name) === entry.name);
  if (names.length !== 1) throw unnameable(String(location), entry.name);
  return Buffer.concat([Buffer.from(location), Buffer.from("/"), ...names]);
}

function unnameable(root: string, path: string): PaddockError {
  const message = `${root}/${path} cannot be protected, because its name is not valid UTF-8.`;
  return new PaddockError("refused", message, "Rename it.");
}

function tooLarge(root: string): PaddockError {
  const message = `${root} holds more than ${LIMITS.projectEntries} files and folders.`;
  return new PaddockError(
    "refused",
    message,
    "Work in a smaller folder, or list large ones under files.deny.",
  );
}
