import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { runProgram } from "../../base/programs.ts";
import { privateFolder, removeTree } from "../../base/state-files.ts";
import { isManaged } from "../../policy/load.ts";
import { borrowedEnvironment, emptyRepository } from "../git/borrowed.ts";
import { type ObjectFormat, ObjectReader, Unreadable } from "../git/objects.ts";
import { filesOf, headCommitOf, headPathOf } from "../git/refs.ts";
import { findGit, findRepository, type Repository } from "../git/repository.ts";
import { type GitSettings, readGitSettings } from "../git/settings.ts";
import { Trees } from "../git/trees.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Project } from "../project.ts";
import { listFiles } from "../walk.ts";

/** The project's repository, for reading. Git sees its objects and refs, and none of its config, hooks or index. */
export interface UserRepository {
  host: Host;
  repository: Repository;
  /** It is a server's own workspace, whose config may not name a file of the host. */
  isStrangers: boolean;
  settings: GitSettings;
  format: ObjectFormat;
  head: string | undefined;
  objects: ObjectReader;
  trees: Trees;
  /** The git folder that stands in for it, and an empty work tree. */
  folder: string;
  workTree: string;
  git(args: string[], stdin?: string): Promise<string>;
}

const BORROWED = ["objects", "refs", "packed-refs", "shallow"];
const APPLY_INSTEAD = "Apply the changes to the files instead, and commit them yourself.";

/** `folder` is made, and removed afterwards. */
export async function withUserRepository<T>(
  host: Host,
  project: Project,
  folder: string,
  use: (user: UserRepository) => Promise<T>,
): Promise<T> {
  const { program, repository, isStrangers } = requireRepository(host, project);
  const settings = await readGitSettings(host, project.root, repository);
  const head = headCommitOf(repository);
  emptyRepository(folder, settings);
  removeTree(join(folder, "refs"));
  for (const name of BORROWED) symlinkSync(join(repository.commonFolder, name), join(folder, name));
  if (head) writeFileSync(join(folder, "HEAD"), `${head}\n`);
  const workTree = join(folder, "work-tree");
  const env = borrowedEnvironment(folder, workTree);
  const timeoutMs = LIMITS.gitReadSeconds * 1000;
  const git = async (args: string[], stdin?: string) =>
    String(await runProgram(program, args, { cwd: privateFolder(workTree), env, stdin, timeoutMs }));
  const format = settings.values.get("extensions.objectformat") === "sha256" ? "sha256" : "sha1";
  const objects = new ObjectReader(program, folder, LIMITS.stagedFileBytes);
  try {
    const trees = new Trees(objects.read);
    return await use({
      host,
      repository,
      isStrangers,
      settings,
      format,
      head,
      objects,
      trees,
      folder,
      workTree,
      git,
    });
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const message = `The project's repository cannot be read: ${error.message}.`;
    throw new Problem("conflict", message, "Run `git fsck`. In a partial clone, fetch what is missing.");
  } finally {
    await objects.close();
    removeTree(folder);
  }
}

export function requireRepository(host: Host, { root }: Project) {
  const repository = findRepository(root);
  if (!repository) {
    const message = "The project is not the top folder of a git repository, so it has no branches.";
    throw new Problem("unsupported", message, APPLY_INSTEAD);
  }
  const program = findGit(host, root);
  if (!program) throw new Problem("unsupported", "Git is not on the PATH.", "Install it.");
  if (existsSync(join(repository.commonFolder, "reftable"))) {
    const remedy = "Run `git refs migrate --ref-format=files`, or apply the changes to the files instead.";
    throw new Problem(
      "unsupported",
      "The repository keeps its refs in a reftable, which Paddock cannot use.",
      remedy,
    );
  }
  if (!hasPlainRefs(repository)) {
    const message =
      "The repository's HEAD, refs or packed-refs is a link, too large or unreadable, so its branches are not known.";
    throw new Problem("unsupported", message, APPLY_INSTEAD);
  }
  const isStrangers = isManaged({ home: host.home, projectRoot: root });
  if (isStrangers && reachesOutside(root)) {
    const message = "The workspace's repository has links or alternates, which could lead out of it.";
    throw new Problem("refused", message, "Make the workspace from a plain clone.");
  }
  return { program, repository, isStrangers };
}

/** A branch that went unseen could be overwritten. */
function hasPlainRefs(repository: Repository): boolean {
  const { commonFolder } = repository;
  const read = filesOf(repository);
  const isPackedRead = !statWithoutLinks(commonFolder, "packed-refs") || read("packed-refs") !== undefined;
  const isFolder = statWithoutLinks(commonFolder, "refs")?.isDirectory() === true;
  return isPackedRead && isFolder && read(headPathOf(repository)) !== undefined;
}

/** A server's own workspace is a stranger's, which must not borrow another's objects. */
function reachesOutside(root: string): boolean {
  if (!statWithoutLinks(root, ".git")?.isDirectory()) return true;
  if (statWithoutLinks(root, ".git/objects/info/alternates")) return true;
  return BORROWED.some((name) => {
    const stats = statWithoutLinks(root, `.git/${name}`);
    if (!stats?.isDirectory()) return stats !== undefined && !stats.isFile();
    return listFiles(root, `.git/${name}`).some((path) => statWithoutLinks(root, path)?.isFile() === false);
  });
}
