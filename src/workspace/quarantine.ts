import {
  chmodSync,
  cpSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, ifPresent } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { isRunning, processName } from "../base/processes.ts";
import { privateFolder, removeTree, writeStateFile } from "../base/state-files.ts";
import { type FilePatterns, FileRules } from "../policy/file-rules.ts";
import { statWithoutLinks, withoutLinks } from "./no-follow.ts";
import type { Project } from "./project.ts";
import { type Scan, scanFolder } from "./scan.ts";
import type { Survey } from "./survey.ts";

/** What was protected when an in-place run began. It is on disk, so that a killed run is still swept. */
interface Watch {
  patterns: FilePatterns;
  deniedLinks: string[];
  /** Each path, with its target if it is a link. */
  existing: Array<[path: string, pointsTo: string | null]>;
}

export interface Quarantined {
  paths: string[];
  folder: string;
  /** Made after a killed run had died, and so most likely the user's own. They are left where they are. */
  later: string[];
}

const HEARTBEAT_MS = 1000;
/** How long a run may have lived past its last heartbeat. */
const HEARTBEAT_SLACK_MS = 3000;

function watchFolder(project: Project): string {
  return join(project.stateFolder, "watches");
}

/** No mount can hold a link in place, so denied ones are watched too. */
function protectedEntries(root: string, scan: Scan, deniedLinks: readonly string[]): Watch["existing"] {
  const entries = [
    ...scan.governing,
    ...scan.read_only,
    ...scan.denied.filter(({ path }) => deniedLinks.includes(path)),
  ];
  return entries.map(({ path, type }) => [path, type === "link" ? readlinkSync(join(root, path)) : null]);
}

/**
 * A mount can only guard what exists, and a placeholder would litter the project. So what a run creates at
 * a governing or read-only path is moved out when it ends. Returns the function that does so.
 */
export function watchProject({ project, scan }: Survey): () => Quarantined | undefined {
  // Only what is masked now is passed over; a denied folder that the run creates is searched like any other.
  // Of the files, which may be very many, only those that could be taken for new ones are listed.
  const undenied = new FileRules({ ...scan.rules.patterns, denied: [] });
  const isGuarded = (path: string) => (undenied.ofEntry(path, false)?.kind ?? "denied") !== "denied";
  const denied = scan.denied
    .filter(({ path, type }) => type !== "file" || isGuarded(path))
    .map(({ path }) => ({ value: path, source: "", exact: true }));
  const deniedLinks = scan.denied.filter(({ type }) => type === "link").map(({ path }) => path);
  const watch: Watch = {
    patterns: { ...scan.rules.patterns, denied },
    existing: protectedEntries(project.root, scan, deniedLinks),
    deniedLinks,
  };
  const file = join(privateFolder(watchFolder(project)), `${processName()}.${newId(6)}`);
  writeStateFile(file, JSON.stringify(watch), { durable: false });
  const beat = () => ifPresent(() => utimesSync(file, new Date(), new Date()));
  const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  return () => {
    clearInterval(heartbeat);
    return sweep(project, watch, file, Number.POSITIVE_INFINITY);
  };
}

/** Sweeps after in-place runs that were killed. */
export function sweepAbandoned(project: Project): Quarantined[] {
  const names = ifPresent(() => readdirSync(watchFolder(project))) ?? [];
  return names.flatMap((name) => {
    const [owner = "", , temporary] = name.split(".");
    if (temporary !== undefined || isRunning(owner)) return [];
    const file = join(watchFolder(project), name);
    // Empty after a power cut, and gone if another process got here first.
    const text = ifPresent(() => readFileSync(file, "utf8"));
    const lastBeat = ifPresent(() => lstatSync(file).mtimeMs);
    if (!text || !lastBeat) return [];
    return sweep(project, JSON.parse(text), file, lastBeat + HEARTBEAT_SLACK_MS) ?? [];
  });
}

function sweep(project: Project, watch: Watch, watchFile: string, endedAt: number): Quarantined | undefined {
  const { root } = project;
  const before = new Map(watch.existing);
  const scan = scanUnlocking(root, new FileRules(watch.patterns));
  const now = new Map(protectedEntries(root, scan, watch.deniedLinks));
  const folder = join(project.stateFolder, "quarantine", newId());
  const fresh = [...now.keys()].filter((path) => now.get(path) !== before.get(path));
  // A file system that keeps no birth time reports zero, and the file is then moved.
  const later = fresh.filter((path) => (statWithoutLinks(root, path)?.birthtimeMs ?? 0) > endedAt);
  const paths = fresh.filter((path) => !later.includes(path));
  for (const path of paths) ifPresent(() => moveOut(root, path, join(folder, path)));
  for (const [path, pointsTo] of before) {
    if (pointsTo === null || now.get(path) === pointsTo) continue;
    // After a killed run, a link that is simply gone may have been removed by the user since.
    if (Number.isFinite(endedAt) && !now.has(path)) continue;
    ifPresent(() =>
      withoutLinks(root, path, (link) => {
        if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(pointsTo, link);
      }),
    );
  }
  ifPresent(() => unlinkSync(watchFile));
  return fresh.length > 0 ? { paths, folder, later } : undefined;
}

/** A run could hide a file from the sweep by taking the read permission from its folder. */
function scanUnlocking(root: string, rules: FileRules): Scan {
  const tried = new Set<string>();
  for (;;) {
    const scan = scanFolder(root, rules);
    const locked = scan.unlistable.filter((path) => !tried.has(path));
    if (locked.length === 0) return scan;
    for (const path of locked) {
      tried.add(path);
      for (const folder of [dirname(join(root, path)), join(root, path)]) grantOwner(folder);
    }
  }
}

function grantOwner(path: string): void {
  try {
    const stats = lstatSync(path);
    if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700) chmodSync(path, stats.mode | 0o700);
  } catch {
    // It is another user's, so the run could not have written to it either.
  }
}

function moveOut(root: string, path: string, destination: string): void {
  privateFolder(dirname(destination));
  grantOwner(dirname(join(root, path)));
  grantOwner(join(root, path));
  withoutLinks(root, path, (source) => {
    try {
      renameSync(source, destination);
    } catch (error) {
      if (errorCode(error) !== "EXDEV") throw error;
      cpSync(source, destination, { recursive: true, verbatimSymlinks: true });
      removeTree(source);
    }
  });
}
