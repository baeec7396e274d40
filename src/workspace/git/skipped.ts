import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { errorMessage, ifPresent, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { newId } from "../../base/ids.ts";
import { beneath, isWithin } from "../../base/paths.ts";
import { isRunning, processName } from "../../base/processes.ts";
import { removeTree, writeStateFile } from "../../base/state-files.ts";
import type { Project } from "../project.ts";
import { coveredBy } from "../scan.ts";
import type { Checkout, Survey } from "../survey.ts";
import { borrowRepository, runBorrowed } from "./borrowed.ts";
import { findGit } from "./repository.ts";

// To git in the sandbox a masked file looks deleted, and `git commit -a` would record that in the real
// repository. So for an in-place run, tracked ones are marked skip-worktree in the user's index. What was
// marked is on disk first, so that the next command can unmark it if this process is killed.

interface Marks {
  workTree: string;
  index: string;
  paths: string[];
}

/** Up to this many masks, searching the index's bytes is quicker than asking git. */
const QUICK_LOOK_MAX = 50;
const PLAIN_INDEX_VERSION_MAX = 3;

function marksFolder(project: Project): string {
  return join(project.stateFolder, "skipped");
}

export async function markMasked(survey: Survey): Promise<void> {
  const { host, project } = survey;
  const git = findGit(host, project.root);
  for (const checkout of survey.checkouts) {
    const masked = survey.scan.denied.flatMap(({ path }) =>
      checkout.prefix ? (beneath(checkout.prefix, path) ?? []) : path,
    );
    if (git && mayTrack(project, checkout, masked)) await mark(git, survey, checkout, masked);
  }
}

/** Takes off the marks of this process, or with `abandoned` those of dead ones. */
export async function unmarkMasked(host: Host, project: Project, whose: "own" | "abandoned"): Promise<void> {
  for (const name of ifPresent(() => readdirSync(marksFolder(project))) ?? []) {
    const [owner = ""] = name.split(".");
    if (whose === "own" ? owner !== processName() : isRunning(owner)) continue;
    // If the index is locked just now, the record stays and the next command tries again.
    await unmark(findGit(host, project.root), join(marksFolder(project), name)).catch(() => {});
  }
}

function mayTrack(project: Project, { repository }: Checkout, masked: readonly string[]): boolean {
  const index = join(repository.gitFolder, "index");
  if (masked.length === 0 || !isWithin(project.root, index) || !isOwnFile(index)) return false;
  const isSplit = readdirSync(repository.gitFolder).some((name) => name.startsWith("sharedindex."));
  if (masked.length > QUICK_LOOK_MAX || isSplit) return true;
  const bytes = readFileSync(index);
  const holds = (path: string) => bytes.includes(`${path}\0`) || bytes.includes(`${path}/`);
  // The version ends the header's second word. Later versions shorten each path by what it shares with the last.
  return (bytes[7] ?? 0) > PLAIN_INDEX_VERSION_MAX || masked.some(holds);
}

function isOwnFile(path: string): boolean {
  const stats = ifPresent(() => lstatSync(path));
  return stats?.isFile() === true && stats.uid === process.getuid?.();
}

async function mark(
  git: string,
  survey: Survey,
  { prefix, repository }: Checkout,
  masked: readonly string[],
) {
  const folder = join(marksFolder(survey.project), `${processName()}.${newId(6)}`);
  const workTree = join(survey.project.root, prefix);
  try {
    borrowRepository(folder, repository, survey.git);
    const paths = (await listWithTag(git, folder, workTree, "H")).filter(coveredBy(masked));
    const marks: Marks = { workTree, index: join(repository.gitFolder, "index"), paths };
    writeStateFile(join(folder, "marks.json"), JSON.stringify(marks), { durable: false });
    await updateIndex(git, folder, marks, "--skip-worktree");
  } catch (error) {
    const message = `Git's index cannot be told to pass over the hidden files (${errorMessage(error).split("\n")[0]}).`;
    throw new PaddockError("failed", message, "Let any other git command finish, or stage the run.");
  }
}

async function unmark(git: string | undefined, folder: string): Promise<void> {
  const text = ifPresent(() => readFileSync(join(folder, "marks.json"), "utf8"));
  const marks: Marks | undefined = text ? JSON.parse(text) : undefined;
  if (git && marks && marks.paths.length > 0 && isOwnFile(marks.index)) {
    const stillMarked = new Set(await listWithTag(git, folder, marks.workTree, "S"));
    const paths = marks.paths.filter((path) => stillMarked.has(path));
    await updateIndex(git, folder, { ...marks, paths }, "--no-skip-worktree");
  }
  removeTree(folder);
}

/** `H` is an ordinary tracked file, and `S` a marked one. */
async function listWithTag(git: string, folder: string, workTree: string, tag: "H" | "S"): Promise<string[]> {
  const lines = String(await runBorrowed(git, folder, workTree, ["ls-files", "-z", "-t"])).split("\0");
  return lines.filter((line) => line.startsWith(tag)).map((line) => line.slice(2));
}

async function updateIndex(
  git: string,
  folder: string,
  { workTree, paths }: Marks,
  flag: string,
): Promise<void> {
  if (paths.length === 0) return;
  // A split index would have its shared half written into the borrowed folder.
  const args = ["-c", "core.splitIndex=false", "update-index", "-z", flag, "--stdin"];
  await runBorrowed(git, folder, workTree, args, `${paths.join("\0")}\0`);
}
