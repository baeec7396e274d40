import { errorCode, errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { removeTree } from "../../base/state-files.ts";
import { clipEnd } from "../../base/wording.ts";
import type { LeftOut } from "../../events/schema.ts";
import { withoutCarriageReturns } from "../git/line-endings.ts";
import { formatOf, type ObjectFormat, objectId } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { isBlob, MODES, type TreeEntry, Trees } from "../git/trees.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Collection } from "../staging/collect.ts";
import type { Entry, History, KeptCommit } from "../staging/state.ts";
import type { AgentGit } from "./agent-git.ts";
import { AgentObjects } from "./agent-objects.ts";
import { holdsSecret } from "./holds-secret.ts";
import { lineUp } from "./line-up.ts";
import { Pace } from "./pace.ts";

export interface Capture extends Collection {
  git: string;
  repository: Repository;
  written: AgentGit;
  /** A folder that may be made and removed. */
  scratch: string;
  redactor: Redactor;
  omissionOf(path: string): LeftOut | undefined;
}

export type Captured = Pick<History, "commits" | "reviewedOnly" | "leftOut" | "lost">;

const AUTHOR_CHARACTERS_MAX = 1000;
const REASON_CHARACTERS_MAX = 300;
/** The layer then stays, and a later command collects it again. */
const DISK_FAULTS = ["ENOSPC", "EDQUOT", "EIO"];

/** Takes the agent's commits as paths, content and text. None of its objects is kept, so none can be passed on. */
export async function captureCommits(capture: Capture, tip: string): Promise<Captured> {
  const { git, scratch, repository, written } = capture;
  let objects: AgentObjects | undefined;
  try {
    objects = new AgentObjects(git, scratch, repository, written, formatOf(tip));
    return await readCommits(capture, objects, tip);
  } catch (error) {
    if (DISK_FAULTS.includes(errorCode(error) ?? "")) throw error;
    // Whatever the agent did to its `.git`, its files must still be staged.
    const lost = clipEnd(capture.redactor.text(errorMessage(error)), REASON_CHARACTERS_MAX);
    return { commits: [], reviewedOnly: [], leftOut: [], lost };
  } finally {
    await objects?.close();
    removeTree(scratch);
  }
}

async function readCommits(capture: Capture, objects: AgentObjects, tip: string): Promise<Captured> {
  const { blobs, redactor } = capture;
  const trees = new Trees(objects.read);
  const pace = new Pace();
  const { rootTree, commits } = await lineUp(objects, trees, tip, pace);
  const leftOut = new Map<string, LeftOut>();
  const reviewedOnly = new Set<string>();
  const judged = new Set<string>();
  const kept: KeptCommit[] = [];
  for (const { commit, edits } of commits) {
    const changes: KeptCommit["changes"] = [];
    for (const [path, entry] of edits) {
      await pace.step();
      const base = await trees.find(rootTree, path);
      const omission = capture.omissionOf(path) ?? submoduleAt(path, [base, entry]);
      if (omission) {
        leftOut.set(omission.path, omission);
        continue;
      }
      if (!judged.has(path) && (await isUsersWork(capture, path, base, formatOf(tip))))
        reviewedOnly.add(path);
      judged.add(path);
      const content = entry && (await objects.read(entry.id, "blob"));
      // A secret that came with this run alone is not known later.
      if (content && holdsSecret(redactor, content)) reviewedOnly.add(path);
      const after = entry && content ? blobs.add(content, ...kindOf(entry)) : null;
      changes.push({ path, base: base?.id ?? null, after });
    }
    if (changes.length === 0 && edits.size > 0) continue;
    const message = clipEnd(redactor.text(commit.message), LIMITS.commitMessageCharacters);
    const author = clipEnd(redactor.text(commit.author), AUTHOR_CHARACTERS_MAX);
    kept.push({ author, message: blobs.add(Buffer.from(message), "file", 0o644), changes });
  }
  return { commits: kept, reviewedOnly: [...reviewedOnly], leftOut: [...leftOut.values()] };
}

function submoduleAt(path: string, sides: Array<TreeEntry | undefined>): LeftOut | undefined {
  return sides.some((side) => side && !isBlob(side)) ? { path, reason: "git" } : undefined;
}

function kindOf({ mode }: TreeEntry): [Entry["type"], number] {
  return [mode === MODES.link ? "link" : "file", mode === MODES.executable ? 0o755 : 0o644];
}

/** Whether the user's file or index held something uncommitted here, which the agent's `git add` may have swept up. */
async function isUsersWork(
  capture: Capture,
  path: string,
  base: TreeEntry | undefined,
  format: ObjectFormat,
) {
  const { root, turn, originals, blobs } = capture;
  const stats = statWithoutLinks(root, path);
  if (stats && !stats.isDirectory() && stats.ctimeMs > turn.startedAt) return true;
  const { tracked } = originals.indexes;
  if (tracked.size > 0 && tracked.get(path)?.object !== base?.id) return true;
  const { before, baseLost } = await originals.of(path, blobs);
  if (baseLost) return true;
  if (!before || !base) return Boolean(before) !== Boolean(base);
  const content = blobs.read(before);
  return [content, withoutCarriageReturns(content)].every(
    (form) => objectId(format, "blob", form) !== base.id,
  );
}
